from celery import shared_task

from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.uploads import read_upload
from runs.nudges import ANALYSIS_TASK, UPLOAD_TASK


@shared_task(name=ANALYSIS_TASK)
def analyse(run_id: int) -> None:
    analyse_run(run_id)


@shared_task(name=UPLOAD_TASK)
def read(upload_id: int) -> None:
    read_upload(upload_id)
