"""`save`, `load` and pickles, this release's and the first's."""

import json
import pickle
import pickletools

import joblib
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import refclass
from refclass import PersonalizedClassifier, RobustHalfspaceClassifier
from refclass.core.paper.descent import Cone, unit
from tests.cohort import PATIENT, cohort
from tests.harness import ROOT

PICKLES, FORMAT_1 = ROOT / "tests/pickles", ROOT / "tests/compatibility/folders/format-1"
GIVEN = json.loads((PICKLES / "given.json").read_text())
TABLE, NEW = cohort(80), cohort(5, seed=1)[list(PATIENT)]
X, Y = TABLE[NEW.columns], TABLE["outcome"]

pytestmark = pytest.mark.filterwarnings("ignore:.*training range")


@pytest.fixture(scope="module", params=[PersonalizedClassifier, RobustHalfspaceClassifier])
def fitted(request):
    columns = {"age": {"unit": "years", "missing_values": (999,)}}
    return request.param(max_noise_rate=0.05, positive_label="sick", columns=columns).fit(X, Y)


def assert_same(restored, original):
    assert type(restored) is type(original)
    assert restored.get_params() == original.get_params()
    assert restored.explain_all(NEW) == original.explain_all(NEW)
    np.testing.assert_array_equal(restored.predict(NEW), original.predict(NEW), strict=True)
    for name in ("card_", "warnings_", "subgroups_", "findings_"):
        assert getattr(restored, name, None) == getattr(original, name, None)
    np.testing.assert_array_equal(restored.screening_.weights, original.screening_.weights)


def test_a_saved_estimator_opens_with_all_that_fit_gave_it(fitted, tmp_path):
    fitted.save(tmp_path / "new" / "model")
    restored = refclass.load(str(tmp_path / "new" / "model"))
    assert_same(restored, fitted)
    assert vars(restored).keys() >= vars(fitted).keys()


def test_a_pickle_names_no_private_module(fitted, tmp_path):
    texts = [text for _, text, _ in pickletools.genops(pickle.dumps(fitted))]
    assert [t for t in texts if str(t).startswith("refclass.")] == ["refclass.estimators"]
    joblib.dump(fitted, tmp_path / "model.joblib")
    assert_same(refclass.load(tmp_path / "model.joblib"), fitted)


@pytest.mark.parametrize("labels", [Y == "sick", (Y == "sick") * 1, (Y == "sick") * 1.0])
def test_labels_and_numbered_columns_keep_their_types(labels, tmp_path):
    numbered = X.set_axis([4, 3, 2, 1, 0], axis=1)
    model = RobustHalfspaceClassifier(columns={4: {"min": 0}}).fit(numbered, labels)
    model.save(tmp_path)
    restored = refclass.load(tmp_path)
    assert restored.columns == {4: {"min": 0}}
    found = restored.predict(numbered[[0, 1, 2, 3, 4]])
    np.testing.assert_array_equal(found, model.predict(numbered), strict=True)


def test_saving_replaces_a_saved_estimator_and_nothing_else(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    fitted.save(tmp_path / "model")
    (tmp_path / "notes.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(FileExistsError):
            fitted.save(taken)
    with pytest.raises(NotFittedError):
        clone(fitted).save(tmp_path / "model")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "notes.txt"]
    assert_same(refclass.load(tmp_path / "model"), fitted)


def test_what_is_no_whole_model_is_refused_with_the_cause(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    (tmp_path / "model/arrays.npz").write_bytes(b"cut short")
    for path, cause in [("model", "damaged"), (".", "no model"), ("model/model.json", "pickle")]:
        with pytest.raises(ValueError, match=cause):
            refclass.load(tmp_path / path)
    with pytest.raises(FileNotFoundError):
        refclass.load(tmp_path / "absent")


@pytest.mark.parametrize("name", GIVEN["risks"])
def test_a_pickle_of_the_first_release_gives_the_risks_that_it_gave(name):
    risks = refclass.load(PICKLES / name).predict_proba(NEW)
    # The search is in float32, whose last digit depends on the processor, in the first release too.
    np.testing.assert_allclose(risks, GIVEN["risks"][name], rtol=1e-6)


def test_the_first_releases_published_method_keeps_its_projection_to_the_last_bit(monkeypatch):
    """Recorded risks cannot show this: which of two tied classes wins depends on the processor."""

    project, agreed = Cone.project, []

    def compared(cone, normals):
        found, along = project(cone, normals), np.vecdot(normals, cone.patient)[:, None]
        first = unit(normals - along * cone.patient + np.maximum(along, 0) * cone.patient)
        agreed.append(found.tolist() == first.tolist())
        return found

    monkeypatch.setattr(Cone, "project", compared)
    refclass.load(PICKLES / "pipeline.joblib").predict_proba(X)
    assert set(agreed) == {True}


def test_an_estimator_of_the_first_release_keeps_its_reports_and_can_be_saved(tmp_path):
    old = refclass.load(PICKLES / "used.joblib")
    assert old.explain(NEW.iloc[0]).rule.text == f"Predict {GIVEN['rule']}"
    assert old.card_.performance.auc.estimate == GIVEN["auc"]
    assert old.screening_.weights.tolist() == GIVEN["weights"]
    old.save(tmp_path)
    assert_same(refclass.load(tmp_path), old)
    assert_same(pickle.loads(pickle.dumps(old)), old)


def test_an_unfitted_estimator_of_the_first_release_can_be_fitted():
    model = refclass.load(PICKLES / "unfitted.pickle").fit(X, Y)
    assert len(model.explain(PATIENT).rule.terms) == 1


def test_a_services_version_opens_and_answers_as_the_service_does(server, model, robust_model):
    versions = {}
    for folder in (server.data_dir / "versions").glob("*/description.json"):
        versions[json.loads(folder.read_text())["options"]["name"]] = folder.parent
    for name in (model, robust_model):
        answer, served = (
            refclass.load(versions[name]).explain(PATIENT),
            server.predict(name, PATIENT),
        )
        assert (answer.risk, answer.rule.text) == (served["risk"], served["rule"]["text"])


def test_every_version_in_format_1_opens():
    folders = list((FORMAT_1 / "data/versions").iterdir())
    rows = {refclass.load(folder).card_.performance.rows for folder in folders}
    assert rows == {120}
