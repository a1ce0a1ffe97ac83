"""Running a workload's steps with fio. `runner` is the way in."""
