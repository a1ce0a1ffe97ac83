"""Running a site: the processes of `serve`, its environment, and backups."""
