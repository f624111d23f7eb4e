import pickle

from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from wordgrain.integrations.sklearn import LemmaAnalyzer


def test_a_pipeline_is_cloned_fitted_and_pickled():
    pipeline = clone(make_pipeline(TfidfVectorizer(analyzer=LemmaAnalyzer("en")), LogisticRegression()))
    pipeline.fit(["Mice ran, in Paris.", "Children slept!"], ["run", "sleep"])
    assert list(pipeline[0].get_feature_names_out()) == ["child", "in", "mouse", "paris", "run", "sleep"]
    assert list(pickle.loads(pickle.dumps(pipeline)).predict(["a child sleeps", "running"])) == ["sleep", "run"]
