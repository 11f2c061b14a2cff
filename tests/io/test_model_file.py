import datetime
import json
import pickle
import zlib
from collections import Counter
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import adanb
from adanb.io.model_file import FORMAT_VERSION
from adanb.io.stored_names import STORED

X = pd.DataFrame({"sky": ["sun", "sun", None, "rain"] * 5, "wind": [2, None, 30, 25] * 5})
CODES = [0, 0, 1, 1] * 5


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.adanb"


def write_by_hand(path, contents, raw=b""):
    body = json.dumps(contents).encode() + b"\n" + raw
    path.write_bytes(b"adanb model 1\n%08x\n" % zlib.crc32(body) + body)


@pytest.mark.parametrize("name", [name for name in adanb.__all__ if name.endswith("Classifier")])
def test_a_loaded_classifier_predicts_and_saves_the_same(name, path, tmp_path):
    n_parts = {"NoiseFilteredClassifier": 2, "BaggingClassifier": 1}.get(name, 0)
    parts = [adanb.NaiveBayesClassifier(), adanb.C45Classifier()][:n_parts]
    model = getattr(adanb, name)(*parts).fit(X, CODES)
    adanb.save(model, path)
    loaded = adanb.load(path)
    adanb.save(loaded, tmp_path / "again")
    assert repr(loaded) == repr(model)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert (tmp_path / "again").read_bytes() == path.read_bytes()


@pytest.mark.parametrize(
    "pair",
    [
        np.array(["né", "=1\n\udc80"]),
        np.array([b"a", b"b"]),
        np.array([3, 200], np.uint8),
        np.array([1.0, 2.0], np.float32),
        np.array([False, True]),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
        np.array([1, "1"], object),
        np.array([np.int16(1), 10**30], object),
        np.array([Decimal("1.10"), Decimal(2)]),
        np.array([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        np.array([datetime.time(1), datetime.time(2)]),
        np.array([UUID(int=1), UUID(int=2)]),
        np.fromiter([(1, "a"), (2, "b")], object),
        np.asarray(pd.cut([1, 9], 2)),
        np.asarray(pd.period_range("2020Q1", periods=2, freq="Q")),
        np.asarray(pd.date_range("2020", periods=2, tz="Europe/Budapest")),
    ],
    ids=lambda pair: type(pair[0]).__name__,
)
def test_labels_come_back_as_they_were(pair, path):
    adanb.save(adanb.NaiveBayesClassifier().fit(X, pair[CODES]), path)
    predicted = adanb.load(path).predict(X)
    assert predicted.dtype == pair.dtype
    assert [(type(v), v) for v in predicted] == [(type(v), v) for v in pair[CODES]]


def test_plain_values_and_arrays_of_any_layout_come_back(path):
    grid = np.arange(12.0).reshape(3, 4)
    values = {
        1: (None, -np.inf, np.float32(0.1), np.str_("")),
        "array": [grid.T, grid[:, 1], grid.astype(">i4"), np.empty((0, 3)), np.array(5)],
    }
    adanb.save([values, np.random.RandomState(3)], path)
    loaded, generator = adanb.load(path)
    np.testing.assert_equal(loaded, values)
    assert all(a.flags.writeable and a.flags.c_contiguous for a in loaded["array"])
    assert generator.rand() == np.random.RandomState(3).rand()


def test_another_librarys_classifier_is_refused_by_name_and_the_old_file_stays(path):
    path.write_text("earlier")
    model = adanb.NoiseFilteredClassifier(adanb.NaiveBayesClassifier(), LogisticRegression())
    with pytest.raises(adanb.InputError, match="Cannot save LogisticRegression"):
        adanb.save(model, path)
    assert path.read_text() == "earlier"


def test_deep_trees_come_back_whole_from_under_half_their_bytes(path):
    rng = np.random.default_rng(0)
    X, y = rng.random((3000, 200)), rng.integers(3, size=3000)
    model = adanb.AdaBoostClassifier(150, max_depth=None, max_features=1, random_state=0).fit(X, y)
    adanb.save(model.trees_, path)
    np.testing.assert_equal(vars(adanb.load(path)), arrays := vars(model.trees_))
    assert path.stat().st_size < sum(np.asarray(array).nbytes for array in arrays.values()) / 2


def test_a_subclass_is_not_saved_as_its_parent(path):
    class NaiveBayesClassifier(adanb.NaiveBayesClassifier):
        pass

    with pytest.raises(adanb.InputError, match="Cannot save"):
        adanb.save(NaiveBayesClassifier(), path)


def test_the_checksum_leaves_out_the_version_so_a_lowered_one_must_read_the_same(path):
    X, y = np.arange(9.0)[:, np.newaxis], np.arange(9) // 3
    adanb.save(model := adanb.AdaBoostClassifier(3, max_depth=2).fit(X, y), path)
    path.write_bytes(path.read_bytes().replace(b"model %d" % FORMAT_VERSION, b"model 1", 1))
    np.testing.assert_array_equal(adanb.load(path).predict_proba(X), model.predict_proba(X))


def test_any_cut_or_changed_byte_is_noticed(path):
    adanb.save({"weights": np.arange(3)}, path)
    good = path.read_bytes()
    for place in range(len(good)):
        for bad in good[:place], good[:place] + bytes([good[place] ^ 64]) + good[place + 1 :]:
            path.write_bytes(bad)
            with pytest.raises(adanb.InputError, match=r"damaged|not a model|newer adanb"):
                adanb.load(path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "No such file"),
        (pickle.dumps([1]), "not a model saved by adanb"),
        (b"adanb model %d\n" % (FORMAT_VERSION + 1), "Upgrade adanb"),
    ],
)
def test_other_files_are_named_for_what_they_are(contents, message, path):
    if contents:
        path.write_bytes(contents)
    with pytest.raises(adanb.InputError, match=message):
        adanb.load(path)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"pathlib.Path": ["x"]}, "unknown 'pathlib.Path'"),
        ({"array": ["|O", [1]]}, "array of object"),
        ({"array": ["<f8", [10**12]]}, "damaged"),
        ({"NaiveBayesClassifier": [{"dict": []}, {"dict": [["predict", 1]]}]}, "replaces"),
        ({"NaiveBayesClassifier": [{"dict": [["novel", 1]]}, {"dict": []}]}, "novel"),
    ],
)
def test_a_file_builds_nothing_off_the_list(contents, message, path):
    write_by_hand(path, contents, bytes(8))
    with pytest.raises(adanb.InputError, match=message):
        adanb.load(path)


def fitted_state(value):
    """Yield (owner, name) for each attribute that a model holds, at any depth."""
    for item in value if isinstance(value, list) else [value]:
        if type(item).__module__.startswith("adanb"):
            is_estimator = hasattr(item, "get_params")
            for name in vars(item).keys() - (item.get_params().keys() if is_estimator else set()):
                if not name.startswith("_") and name not in ("schema", "noise_report_"):
                    yield item, name
                    yield from fitted_state(getattr(item, name))


def edits(value):
    if isinstance(value, list):
        yield from (value[:-1], value + value[-1:])
    elif isinstance(value, int):
        yield from (value + 1, value - 1)
    elif isinstance(value, np.ndarray) and value.size:
        yield from (value[:-1], np.concatenate([value, value[-1:]]), value[..., :-1])
        for cell in {"f": [np.nan, np.inf, -1, 0], "i": [-7, 10**6]}.get(value.dtype.kind, []):
            edited = value.copy()
            edited.flat[value.size * 2 // 3] = np.array(cell).astype(value.dtype)
            yield edited


@pytest.fixture(scope="module")
def rich_table():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=150)
    words = np.array(["red", "green", "blue", "late", "bill", "call", "help", "price"])
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(150) < 0.1, np.nan, y + rng.normal(size=150)),
            "kind": words[y + rng.integers(2, size=150)],
            "note": [" ".join(words[label + rng.integers(6, size=6)]) for label in y],
        }
    )
    return X, y


@pytest.mark.parametrize(
    "model",
    [
        adanb.NBAdaClassifier(learner=adanb.AdaBoostClassifier(5), threshold="balanced"),
        adanb.NaiveBayesClassifier("gaussian"),
        adanb.LinearClassifier(),
        adanb.C45Classifier(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_an_edited_model_fails_to_load_or_predicts_soundly(model, rich_table, path):
    X, y = rich_table
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    n_refused, unsound = 0, []
    for owner, name in list(fitted_state(model.fit(X, y))):
        original = getattr(owner, name)
        for edited in edits(original):
            vars(owner)[name] = edited
            adanb.save(model, path)
            try:
                loaded = adanb.load(path)
                assert np.allclose(loaded.predict_proba(X).sum(axis=1), 1)
                loaded.predict(X)
            except Exception as error:
                is_refused = isinstance(error, adanb.InputError) and "is damaged" in str(error)
                n_refused += is_refused
                unsound += [f"{type(owner).__name__}.{name}: {error!r}"] * (not is_refused)
        vars(owner)[name] = original
    assert not unsound, "\n".join(unsound)
    assert n_refused > 20


def test_a_frames_index_stays_out_of_the_file(rich_table, tmp_path):
    X, y = rich_table
    X = X.set_axis(
        pd.Index([None, *map("member{}@example.org".format, range(1, len(X)))], "string")
    )
    adanb.save(model := adanb.AdaNBClassifier(random_state=0).fit(X, y), tmp_path / "model")
    assert b"example.org" not in (tmp_path / "model").read_bytes()
    suspects = adanb.load(tmp_path / "model").noise_report_.suspects()
    assert suspects.index.tolist() == model.noise_report_.suspects()["row"].tolist()


def test_any_dict_can_be_a_parameter(tmp_path):
    adanb.save(adanb.NaiveBayesClassifier(class_weight=Counter("aab")), tmp_path / "model")
    assert adanb.load(tmp_path / "model").class_weight == {"a": 2, "b": 1}


def test_every_attribute_is_stored_under_a_name_of_its_own(rich_table):
    models = [adanb.NBAdaClassifier(threshold="balanced"), adanb.CARTClassifier()]
    models += [adanb.AdaNBClassifier(), adanb.C45Classifier(), adanb.LinearClassifier()]
    models = [model.fit(*rich_table) for model in models]
    listed = {stored.place.rpartition(".")[2]: stored.fields for stored in STORED.values()}
    for owner, name in fitted_state([*models, models[0].noise_report_]):
        assert name in listed[type(owner).__name__].values() or name == "index"
