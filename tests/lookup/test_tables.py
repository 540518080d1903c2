import numpy as np

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf


def vocabulary(api, path):
    index = api.lookup.TextFileIndex
    return api.lookup.TextFileInitializer(str(path), api.string, 0, api.int64, index.LINE_NUMBER)


def test_as_in_tensorflow(tmp_path):
    (tmp_path / "words").write_text("the\t1\ncat\t2\n")
    results = []
    for api in tg, tf:
        with api.Graph().as_default() as graph:
            pairs = api.lookup.KeyValueTensorInitializer([3, 4], [7, 8], api.int64, api.int64)
            plain = api.lookup.StaticHashTable(vocabulary(api, tmp_path / "words"), -1)
            hashed = api.lookup.StaticVocabularyTable(vocabulary(api, tmp_path / "words"), 50)
            numbers = api.lookup.StaticVocabularyTable(pairs, 9)
            words = api.constant([["cat", "dog"]])
            rows = api.data.Dataset.from_tensor_slices(words).map(hashed.lookup)
            iterator = api.data.make_initializable_iterator(rows)
            assert plain.lookup(words).shape.as_list() == [1, 2]
            fetches = [plain[words], plain.size(), hashed.size(), iterator.get_next()]
            fetches += [
                numbers.lookup(api.constant([4, 5], api.int64)),
                api.size(plain.export()[0]),
            ]
            fetches += [hashed.lookup(api.SparseTensor([[1]], ["the"], [3]))]
            start = [api.tables_initializer(), iterator.initializer]
        with tg.Session(graph) if api is tg else session_for(graph) as session:
            session.run(start)
            results.append(session.run(fetches))
    np.testing.assert_equal(*results)


def test_a_saved_model_takes_its_vocabulary_along(tmp_path):
    (tmp_path / "words").write_text("the\ncat\n")
    with tg.Graph().as_default() as graph:
        words = tg.placeholder(tg.string, [None], name="words")
        ids = tg.lookup.StaticHashTable(vocabulary(tg, tmp_path / "words"), -1).lookup(words)
    tg.save_model(tg.Model(graph, {"words": words}, {"ids": ids}), tmp_path / "model")
    (tmp_path / "words").unlink()
    with tg.Session(tg.load_model(tmp_path / "model")) as session:
        assert session.run_signature(inputs={"words": ["cat", "a"]})["ids"].tolist() == [1, -1]
