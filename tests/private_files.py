"""fio's files with a visitor's private details planted wherever such things turn up."""

import re

from runs.fio.jobs.names import parse_log_name

USER, HOST, SERIAL, DIGITS = "zelda", "hyrulebox", "S4EVNX0R123456", "50026873815550"
SECRETS = (USER, HOST, SERIAL, DIGITS)
PROMPT = f"{USER}@{HOST}:/home/{USER}$ "
SHELL = f"{PROMPT}smartctl -i /dev/sdb\nSerial Number: {SERIAL}\n{DIGITS}\n"


def leaks(content):
    text = content if isinstance(content, str) else content.decode(errors="replace")
    return [each for each in SECRETS if each.lower() in text.lower()]


def planted(files):
    """In a home folder, with the user's name in those of the jobs, logs and reports."""
    notes = {f"{SERIAL}.txt": SHELL.encode()}
    return {
        f"home/{USER}/{DIGITS}/{_renamed(name)}": _planted(name, content)
        for name, content in (files | notes).items()
    }


def _renamed(name):
    name = re.sub(r"(^|/)(run|w)_", rf"\1{USER}_", name).replace("127.0.0", f"{HOST}.lan")
    return re.sub(r"(^|/)(result|r|p|job)\.", rf"\1{SERIAL}-\2.", name)


def _planted(name, content):
    text = content.decode(errors="replace")
    if parse_log_name(name):
        return (text and f"{PROMPT}cat\n{text}").encode()
    for pattern, replacement in (
        (r'(write_\w+_log"?(?:=| : "))(?:[^\s"]*/)?(?:run|w)\b', rf"\1/home/{USER}/{USER}"),
        (r'(filename"?(?:=| : "))/dev/(\w+)', rf"\1/dev/disk/by-id/ata-{SERIAL}-\2"),
        (r'(filename"?(?:=| : "))(?!/dev/)', rf"\1/home/{USER}/"),
        (r'("hostname" : ")', rf"\1{HOST}"),
        (r'("job options" : \{)(?=\s*")', rf'\1"description" : "{SERIAL}", "{USER}" : {DIGITS},'),
        (r'("jobname" : ")(?!All clients|verify-|cache-|/)', rf"\1{USER}-"),
        (r'("name" : ")(?=[^"]*",\s*"(?!read_ios))(?!verify-|cache-|/)', rf"\1{USER}-"),
        (r"(?m)^\[(?!global)(?=[\w-]+\]$)", f"[{USER}-"),
        (r"([\w-]+: \((?:g|groupid)=)(?<!clients: \(groupid=)", rf"{USER}-\1"),
        (r"(?m)^([345];fio-[^;]+;)", rf"\1{USER}-"),
        (r"<([\w.]+)> ", rf"<{HOST}\1> "),
    ):
        text = re.sub(pattern, replacement, text)
    if name.endswith(".fio"):
        return f"; {SERIAL}\n{text}\nexec_prerun=/home/{USER}/go {DIGITS}\n".encode()
    return f"{SHELL}{text}\n{SHELL}{PROMPT}".encode()


def files_in(folder):
    paths = (each for each in sorted(folder.rglob("*")) if each.is_file())
    return {str(each.relative_to(folder)): each.read_bytes() for each in paths}
