"""What a trial asks of a method. A task is one file, listed here."""

from uwchan.experiment.tasks.identification import Identification
from uwchan.experiment.tasks.modem import Reception
from uwchan.experiment.tasks.task import Task

TASKS: dict[str, type[Task]] = {"identification": Identification, "modem": Reception}
