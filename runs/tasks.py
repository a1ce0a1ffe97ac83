from celery import shared_task

from runs.ingest.analysis_jobs import analyse_run
from runs.nudges import ANALYSIS_TASK


@shared_task(name=ANALYSIS_TASK)
def analyse(run_id: int) -> None:
    analyse_run(run_id)
