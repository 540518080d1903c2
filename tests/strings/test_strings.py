from functools import partial

import numpy as np

from tests.ops.cases import calls, case, cases, program
from tests.ops.harness import Fed, check_program, fed

row = partial(calls, "strings")
WORDS = Fed(np.array([" Grüße  an ".encode(), b"a,b,,C"], object))
ROWS = [
    *row("length lower upper strip reduce_join", "x", WORDS),
    *row("length", "x, unit='UTF8_CHAR'", WORDS),
    *row("as_string", "x, 2, width=6, fill='0'", fed(2)),
    *row("to_number", "['1', '-2'], api.int64"),
    *row("format", "'{} and {}', (x, [1, 2])", WORDS),
    *row("substr", "x, 1, 3", WORDS),
    *row("join", "[x, 'end'], '-'", WORDS),
    *row("reduce_join", "[x, x], 0, True, '+'", WORDS),
    *row("regex_full_match", "x, 'a.*'", WORDS),
    *row("regex_full_match", "x, x[1]", WORDS),
    *row("regex_replace", "x, ',', ';', False", WORDS),
    *row("regex_replace", "x, ',', x[0]", WORDS),
    *row("to_hash_bucket to_hash_bucket_fast", "x, 1000", WORDS),
    *row("to_hash_bucket_strong", "x, 1000, [1, 2]", WORDS),
    *(
        case(
            f"(lambda s: [s.indices, s.values, s.dense_shape])(api.strings.split({given}))",
            WORDS,
            knowledge=["named"],
        )
        for given in ("x", "x, ',', 2", "x[0]")
    ),
]


@cases(ROWS)
def test_values_gradients_and_shapes_are_tensorflows(arguments, options):
    check_program(program(arguments[0]), *arguments[1:], **options)
