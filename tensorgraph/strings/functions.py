"""The functions of `tg.strings`, each over one op."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tensorgraph.builder import build, build_all, convert_to_tensor
from tensorgraph.builder.scopes import op_scope
from tensorgraph.errors import GraphError
from tensorgraph.graph import Tensor, TensorInput
from tensorgraph.ops import arrays
from tensorgraph.ops.math.reductions import build_reduction
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.values import dtypes
from tensorgraph.values.dtypes import DTypeLike


def as_string(
    input: TensorInput,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    """Each number or boolean as text."""
    return build(
        "AsString",
        input,
        precision=precision,
        scientific=scientific,
        shortest=shortest,
        width=width,
        fill=fill,
        name=name,
    )


def to_number(
    input: TensorInput, out_type: DTypeLike = dtypes.float32, name: str | None = None
) -> Tensor:
    """The number that each string spells."""
    return build("StringToNumber", input, out_type=out_type, name=name)


def format(
    template: str,
    inputs: TensorInput,
    placeholder: str = "{}",
    summarize: int = 3,
    name: str | None = None,
) -> Tensor:
    """One string, with each `placeholder` of the template replaced by a tensor of the list."""
    tensors = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    if template.count(placeholder) != len(tensors):
        raise GraphError(
            f"{template!r} needs one {placeholder!r} for each of {len(tensors)} inputs."
        )
    return build(
        "StringFormat",
        tensors,
        template=template,
        placeholder=placeholder,
        summarize=summarize,
        name=name,
    )


def length(input: TensorInput, name: str | None = None, unit: str = "BYTE") -> Tensor:
    """The length of each string, in the unit "BYTE" or "UTF8_CHAR"."""
    return build("StringLength", input, unit=unit, name=name)


def lower(input: TensorInput, encoding: str = "", name: str | None = None) -> Tensor:
    """Lower case, for ASCII alone unless `encoding` is "utf-8"."""
    return build("StringLower", input, encoding=encoding, name=name)


def upper(input: TensorInput, encoding: str = "", name: str | None = None) -> Tensor:
    """Upper case, for ASCII alone unless `encoding` is "utf-8"."""
    return build("StringUpper", input, encoding=encoding, name=name)


def strip(input: TensorInput, name: str | None = None) -> Tensor:
    """Each string without the white space at its ends."""
    return build("StringStrip", input, name=name)


def substr(
    input: TensorInput,
    pos: TensorInput,
    len: TensorInput,
    name: str | None = None,
    unit: str = "BYTE",
) -> Tensor:
    """Up to `len` units of each string, from `pos` on."""
    return build("Substr", input, pos, len, unit=unit, name=name)


def join(inputs: Iterable[TensorInput], separator: str = "", name: str | None = None) -> Tensor:
    """Join a list of tensors entry by entry. They have one shape, or are scalars."""
    return build("StringJoin", inputs, separator=separator, name=name)


def reduce_join(
    inputs: TensorInput,
    axis: TensorInput | None = None,
    keepdims: bool | None = None,
    separator: str = "",
    name: str | None = None,
) -> Tensor:
    """Join the strings along `axis`, or all of them."""
    return build_reduction("ReduceJoin", inputs, axis, keepdims, name, separator=separator)


def split(
    input: TensorInput,
    sep: TensorInput | None = None,
    maxsplit: int = -1,
    *,
    name: str | None = None,
) -> SparseTensor:
    """Python's `split` of each string in a vector, as the rows of a sparse matrix."""
    with op_scope(name, "StringSplit", input, sep):
        x = convert_to_tensor(input, dtypes.string)
        x = arrays.reshape(x, [1]) if x.shape.rank == 0 else x
        return SparseTensor(
            *build_all("StringSplitV2", x, "" if sep is None else sep, maxsplit=maxsplit)
        )


def regex_full_match(input: TensorInput, pattern: TensorInput, name: str | None = None) -> Tensor:
    """Whether each string as a whole matches an RE2 pattern."""
    if isinstance(pattern, str | bytes):
        return build("StaticRegexFullMatch", input, pattern=pattern, name=name)
    return build("RegexFullMatch", input, pattern, name=name)


def regex_replace(
    input: TensorInput,
    pattern: TensorInput,
    rewrite: TensorInput,
    replace_global: bool = True,
    name: str | None = None,
) -> Tensor:
    """Replace each match of an RE2 pattern, or without `replace_global`, the first."""
    if isinstance(pattern, str | bytes) and isinstance(rewrite, str | bytes):
        return build(
            "StaticRegexReplace",
            input,
            pattern=pattern,
            rewrite=rewrite,
            replace_global=replace_global,
            name=name,
        )
    return build("RegexReplace", input, pattern, rewrite, replace_global=replace_global, name=name)


def to_hash_bucket(input: TensorInput, num_buckets: int, name: str | None = None) -> Tensor:
    """A bucket below `num_buckets` for each string, by TensorFlow's first hash function."""
    return build("StringToHashBucket", input, num_buckets=num_buckets, name=name)


def to_hash_bucket_fast(input: TensorInput, num_buckets: int, name: str | None = None) -> Tensor:
    """`to_hash_bucket` by FarmHash, which is what feature columns use."""
    return build("StringToHashBucketFast", input, num_buckets=num_buckets, name=name)


def to_hash_bucket_strong(
    input: TensorInput, num_buckets: int, key: Sequence[int], name: str | None = None
) -> Tensor:
    """`to_hash_bucket` by SipHash, with a `key` of two integers."""
    return build("StringToHashBucketStrong", input, num_buckets=num_buckets, key=key, name=name)
