from runs.moved import keep_old_imports_working

keep_old_imports_working()
