"""Write the pickles in this folder, with the risks that they gave.

Run it with the Python of an installed first release: `python tests/pickles/record.py`.
"""

import json
import pickle
import runpy
from pathlib import Path

import joblib
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from refclass import PersonalizedClassifier, RobustHalfspaceClassifier

HERE = Path(__file__).parent
cohort = runpy.run_path(str(HERE.parent / "cohort.py"))["cohort"]


def record():
    table, new = cohort(60), cohort(5, seed=1).drop(columns=["mrn", "outcome"])
    X, y = table[new.columns], table["outcome"]
    used = PersonalizedClassifier(positive_label="sick", max_noise_rate=0.05).fit(X, y)
    answer = used.explain(new.iloc[0])
    used.predict_proba(new)
    choose = make_column_transformer(("passthrough", ["age", "creatinine"]))
    paper = make_pipeline(choose, PersonalizedClassifier(method="paper", list_rows=4, steps=3))
    robust = RobustHalfspaceClassifier(columns={"age": {"unit": "years"}}).fit(X, y)
    search = GridSearchCV(RobustHalfspaceClassifier(), {"max_noise_rate": [0.05, 0.1]}, cv=2)

    joblib.dump(used, HERE / "used.joblib", compress=("xz", 9))
    joblib.dump(paper.fit(X, y), HERE / "pipeline.joblib", compress=3)
    joblib.dump(search.fit(X, y), HERE / "search.joblib")
    (HERE / "robust.pickle").write_bytes(pickle.dumps(robust))
    (HERE / "unfitted.pickle").write_bytes(pickle.dumps(PersonalizedClassifier(sparsity=1), 0))
    names = "used.joblib", "pipeline.joblib", "search.joblib", "robust.pickle"
    fitted = {name: joblib.load(HERE / name) for name in names}
    given = {
        "risks": {name: model.predict_proba(new).tolist() for name, model in fitted.items()},
        "rule": answer.rule.text,
        "auc": used.card_.performance.auc.estimate,
        "weights": used.screening_.weights.tolist(),
    }
    (HERE / "given.json").write_text(json.dumps(given) + "\n")


if __name__ == "__main__":
    record()
