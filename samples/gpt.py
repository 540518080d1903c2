"""Author a small GPT, train it on a sentence, sample from it, and draw it in gpt.svg."""

import numpy as np

import tensorgraph as tg

TEXT = "the quick brown fox jumps over the lazy dog. "
ALPHABET = sorted(set(TEXT))
CONTEXT, WIDTH, HEADS, BLOCKS = 12, 32, 2, 2


def encode(text: str) -> list[int]:
    return [ALPHABET.index(letter) for letter in text]


def normalize(x: tg.Tensor, name: str) -> tg.Tensor:
    with tg.variable_scope(name):
        gain = tg.get_variable("gain", [WIDTH], initializer=tg.ones_initializer())
        bias = tg.get_variable("bias", [WIDTH], initializer=tg.zeros_initializer())
        mean, variance = tg.nn.moments(x, [-1], keepdims=True)
        return (x - mean) * tg.rsqrt(variance + 1e-5) * gain + bias


def attend(x: tg.Tensor) -> tg.Tensor:
    """Causal self-attention: each position sees itself and those before it."""
    batch, length, size = tg.shape(x)[0], tg.shape(x)[1], WIDTH // HEADS

    def heads(name: str) -> tg.Tensor:
        split = tg.reshape(tg.layers.dense(x, WIDTH, name=name), [batch, length, HEADS, size])
        return tg.transpose(split, [0, 2, 1, 3])

    with tg.variable_scope("attention"):
        scores = tg.matmul(heads("query"), heads("key"), transpose_b=True) * size**-0.5
        is_later = tg.range(length)[None, :] > tg.range(length)[:, None]
        mixed = tg.nn.softmax(scores - 1e9 * tg.cast(is_later, tg.float32)) @ heads("value")
        joined = tg.reshape(tg.transpose(mixed, [0, 2, 1, 3]), [batch, length, WIDTH])
        return tg.layers.dense(joined, WIDTH, name="output")


def gpt(tokens: tg.Tensor) -> tg.Tensor:
    """At each position, the logits of the next token. Every call shares the variables."""
    with tg.variable_scope("gpt", reuse=tg.AUTO_REUSE):
        x = tg.gather(tg.get_variable("letters", [len(ALPHABET), WIDTH]), tokens)
        x += tg.gather(tg.get_variable("positions", [CONTEXT, WIDTH]), tg.range(tg.shape(x)[1]))
        for index in range(BLOCKS):
            with tg.variable_scope(f"block_{index}"):
                x += attend(normalize(x, "norm_1"))
                hidden = tg.layers.dense(normalize(x, "norm_2"), 4 * WIDTH, tg.nn.gelu, name="up")
                x += tg.layers.dense(hidden, WIDTH, name="down")
        return tg.layers.dense(normalize(x, "norm"), len(ALPHABET), name="logits")


def with_next_token(tokens: tg.Tensor) -> tg.Tensor:
    logits = gpt(tokens[:, -CONTEXT:])[:, -1]
    return tg.concat([tokens, tg.multinomial(logits / 0.3, 1, output_dtype=tg.int32)], 1)


with tg.Graph().as_default() as graph, tg.Session() as session:
    tg.set_random_seed(1)
    windows = np.lib.stride_tricks.sliding_window_view(encode(TEXT * 2), CONTEXT + 1)
    dataset = tg.data.Dataset.from_tensor_slices(windows.astype("int32")).shuffle(100).repeat()
    rows = tg.data.make_one_shot_iterator(dataset.batch(16)).get_next()

    # The input is the dataset's next batch, unless a run feeds it.
    tokens = tg.placeholder_with_default(rows[:, :-1], ["batch", "length"], name="tokens")
    logits = gpt(tokens)
    losses = tg.nn.sparse_softmax_cross_entropy_with_logits(labels=rows[:, 1:], logits=logits)
    loss = tg.reduce_mean(losses)
    train = tg.train.AdamOptimizer(0.01).minimize(loss)
    sample = tg.while_loop(
        lambda so_far: tg.shape(so_far)[1] < len(TEXT), with_next_token, [tokens]
    )

    session.run(tg.global_variables_initializer())
    history = [session.run([loss, train])[0] for _ in range(80)]
    print(f"loss {history[0]:.1f} -> {history[-1]:.1f}")
    print("".join(ALPHABET[token] for token in session.run(sample, {tokens: [encode("the q")]})[0]))

tg.draw(tg.transforms.extract(graph, [logits], [tokens]), "gpt.svg", level="layers")
