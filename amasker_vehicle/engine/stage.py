"""What the schedule may ask of a stage."""

from ..job import Job
from .cabin_model import CabinModel
from .state import State

JOB_LOST_S = 2.0  # a result that takes longer is asked for again, so a job that fails does no lasting harm


class Stage:
    """A stage may read all of the state. It writes only `out`, its own part, and knows no other stage."""

    def __init__(self, model: CabinModel, state: State) -> None:
        raise NotImplementedError

    def process(self) -> None:
        """The fast path: once a period."""

    def step(self) -> Job | None:
        """The slow path: once a step. What is slower still is handed out as a job."""

    def obey(self) -> None:
        """The policy has changed."""

    def adopt(self, result: object) -> None:
        """A job has returned this. It may be another stage's."""
