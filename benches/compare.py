"""Measures mdstep beside its peers, and prints one Markdown row for each figure. Started by benches/run."""

import hashlib
import os
import pty
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles

from lsp_client import Client

MDSTEP, SCRATCH, WANTED = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
SERVERS = {"mdstep": [MDSTEP, "lsp"], "rumdl": ["rumdl", "server"]}
SCRIPTS = [
    "sudo apt-get install -y package-{n}\nsystemctl status service-{n} --no-pager",
    'export DIR_{n}=/srv/app-{n}\nmkdir -p "$DIR_{n}/releases"\ncd "$DIR_{n}"',
    "curl -fsSL https://example.com/{n}.json | jq -r '.items[].name' | sort > names-{n}.txt",
    'for pod in $(kubectl get pods -n team-{n} -o name); do\n  kubectl describe "$pod"\ndone',
    "docker compose -f stack-{n}.yml down\nrm -rf ./build-{n}",
]
# Steps that really run, and need only coreutils.
STEPS = [
    'export APP_{n}="app number {n}"',
    "mkdir -p work/{n} && cd work/{n} && cd ../..",
    'echo "port = {n}" > app.conf',
    "grep port app.conf | cut -d ' ' -f 3",
    "STAMP_{n}=$(date +%s)",
    'if [ -f app.conf ]; then echo "found $PWD/app.conf"; fi',
    'for name in web db cache; do echo "checking $name"; done',
    "cp app.conf app.conf.bak\nls app.conf.bak",
]
FLOOD = "head -c 100000000 < <(yes 'a line of output of about the length that a compiler or a package manager prints')"


def guide(scripts: list[str]) -> str:
    steps = (
        f"## Step {n}\n\nSome words on what `step {n}` is for.\n\n```bash\n{text}\n```\n"
        for n, text in enumerate(scripts)
    )
    return "# Guide\n\n" + "\n".join(steps)


def realistic(count: int, first: int = 0) -> str:
    return guide([SCRIPTS[n % len(SCRIPTS)].format(n=n) for n in range(first, first + count)])


def save(name: str, text: str) -> Path:
    path = SCRATCH / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def row(work: str, ours: str, peer: str, holds: bool) -> None:
    print(f"| {work} | {ours} | {peer} | {'yes' if holds else 'NO'} |", flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(command: list[str], variables: dict[str, str] | None = None) -> tuple[float, float, float]:
    """Elapsed seconds, CPU seconds and peak megabytes, with output thrown away."""
    start, nowhere = time.perf_counter(), subprocess.DEVNULL
    environment = os.environ | (variables or {})
    child = subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, cwd=SCRATCH, env=environment)
    _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def edit_milliseconds(server: str, steps: int, whole: bool) -> float:
    """From an edit inside a step to fresh diagnostics (mdstep) or symbols (rumdl). The median of 60."""
    text = realistic(steps)
    uri, lines = save("edit.md", text).as_uri(), text.split("\n")
    line = next(n for n in range(len(lines) // 2, len(lines)) if lines[n].startswith("sudo"))
    client, times = Client(SERVERS[server], SCRATCH), []
    client.open(uri, text)
    for version in range(1, 61):
        end = {"line": line, "character": len(lines[line])}
        lines[line] += "x"
        change = {"text": "\n".join(lines)} if whole else {"range": {"start": end, "end": end}, "text": "x"}
        params = {"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]}
        frame = client.encode({"method": "textDocument/didChange", "params": params})
        start = time.perf_counter()
        client.write(frame)
        if server == "mdstep":
            client.wait(lambda message: message.get("params", {}).get("version") == version)  # noqa: B023
        else:
            client.request("textDocument/documentSymbol", {"textDocument": {"uri": uri}})
        times.append(time.perf_counter() - start)
    client.close()
    return median(times) * 1000


def edit() -> None:
    for how, whole in [("a range", False), ("the whole text", True)]:
        # In turns, so that a slow spell of the machine falls on all three.
        turn = [("rumdl", 200, True), ("mdstep", 200, whole), ("mdstep", 2000, whole)]
        rounds = [[edit_milliseconds(*each) for each in turn] for _ in range(9)]
        peer, small, large = (median(times) for times in zip(*rounds, strict=True))
        row(
            f"Edit to diagnostics, 200 steps, sent as {how}",
            f"{small:.2f} ms",
            f"rumdl, to symbols: {peer:.2f} ms",
            small <= peer,
        )
        row(
            "The same at 2,000 steps",
            f"{large:.1f} ms, {large / small:.1f} times",
            "at most 12 times",
            large <= 12 * small,
        )


def forget_pages(program: str) -> None:
    """How much of a binary the kernel maps depends on how it was last written or read, so all start from the disk."""
    with open(shutil.which(program) or program, "rb") as binary:
        os.fsync(binary.fileno())
        os.posix_fadvise(binary.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def start() -> None:
    text, figures = realistic(200), {}
    for server, command in SERVERS.items():
        times, sizes = [], []
        forget_pages(command[0])
        for _ in range(15):
            began = time.perf_counter()
            client = Client(command, SCRATCH)
            times.append((time.perf_counter() - began) * 1000)
            client.open(save("start.md", text).as_uri(), text)
            time.sleep(0.3)
            sizes.append(client.resident_megabytes())
            client.close()
        figures[server] = (median(times), median(sizes))
    for work, unit, at in [("Start to the `initialize` reply", "ms", 0), ("Memory with 200 steps open", "MB", 1)]:
        ours, peer = figures["mdstep"][at], figures["rumdl"][at]
        row(work, f"{ours:.1f} {unit}", f"rumdl: {peer:.1f} {unit}", ours <= peer)


def steps() -> None:
    scripts = [STEPS[n % len(STEPS)].format(n=n) for n in range(200)]
    path = save("steps.md", guide(scripts))
    wrapper = "from pexpect import replwrap\nbash = replwrap.bash()\nbash.child.delaybeforesend = None\n"
    wrapper += f"for script in {scripts!r}: bash.run_command(script)"
    commands = [MDSTEP, "run", str(path), "--yes"], [sys.executable, "-c", wrapper]
    rounds = [[process(command)[0] * 1000 for command in commands] for _ in range(9)]
    ours, peer = (median(times) for times in zip(*rounds, strict=True))
    row(
        "`mdstep run`, 200 mixed steps",
        f"{ours:.0f} ms",
        f"pexpect: {peer:.0f} ms; at most 0.6 times",
        ours <= 0.6 * peer,
    )


Job = tuple[list[str], list[str], dict[str, str]]  # Scripts, flags and inherited variables.


def own_placeholders(size: int) -> Job:
    flags = [f"--var=name-{n}=value{n}" for n in range(size)]
    return [f'echo "hello <name-{n}>" | cat' for n in range(size)], flags, {}


def inherited_keys(size: int) -> Job:
    keys = {f"SERVICE_{n}_KEY": hashlib.sha256(str(n).encode()).hexdigest() for n in range(size)}
    return [f'true && echo "step {n}"' for n in range(size)], [], keys


def shell_variables(size: int) -> Job:
    assignments = "\n".join(f'setting_{n}="value {n}"' for n in range(size))
    return [assignments, *(f'true && echo "$setting_{n}"' for n in range(size))], [], {}


def computed_variables(size: int) -> Job:
    return [f"result_{n}=$(echo {n})" for n in range(size)], [], {}


def growth() -> None:
    jobs = {
        "steps, each with its own placeholder": own_placeholders,
        "steps and as many inherited `*_KEY` variables": inherited_keys,
        "steps and as many shell variables": shell_variables,
        "steps that each compute a variable": computed_variables,
    }

    def milliseconds(scripts: list[str], flags: list[str], variables: dict[str, str]) -> float:
        return process([MDSTEP, "run", str(save("growth.md", guide(scripts))), "--yes", *flags], variables)[0] * 1000

    for work, job in jobs.items():
        rounds = [[milliseconds(*job(size)) for size in (200, 2000)] for _ in range(5)]
        small, large = (median(times) for times in zip(*rounds, strict=True))
        ours = f"{large:.0f} ms, {large / small:.1f} times 200"
        row(f"2,000 {work}", ours, "at most 12 times", large <= 12 * small)


def drain_bare_pty() -> None:
    ours, theirs = pty.openpty()
    with subprocess.Popen(["bash", "-c", FLOOD], stdout=theirs):
        os.close(theirs)
        try:
            while os.read(ours, 1 << 16):
                pass
        except OSError:  # How Linux reports the end.
            os.close(ours)


def flood() -> None:
    path = save("flood.md", guide([FLOOD]))
    pairs = [(process([MDSTEP, "run", str(path), "--yes"]), seconds(drain_bare_pty)) for _ in range(5)]
    ours, peer = median(run[0] for run, _ in pairs), median(bare for _, bare in pairs)
    peak = max(run[2] for run, _ in pairs)
    row(
        "100 MB of output from one step",
        f"{ours:.2f} s",
        f"bare PTY: {peer:.2f} s; at most 1.5 times",
        ours <= 1.5 * peer,
    )
    row("Its peak memory", f"{peak:.0f} MB", "under 64 MB", peak < 64)


def hover() -> None:
    text = guide(["touch flooding\nyes 'a line of output that never ends'"])
    uri, client = save("hover.md", text).as_uri(), Client(SERVERS["mdstep"], SCRATCH)
    client.open(uri, text)
    position = {
        "textDocument": {"uri": uri},
        "position": {"line": text.split("\n").index("touch flooding"), "character": 2},
    }
    lenses = client.request("textDocument/codeLens", {"textDocument": {"uri": uri}})
    client.request(
        "workspace/executeCommand", next(lens["command"] for lens in lenses if lens["command"]["title"] == "Run")
    )
    while not (SCRATCH / "flooding").exists():
        client.request("textDocument/hover", position)
    times = []
    for _ in range(500):
        times.append(seconds(lambda: client.request("textDocument/hover", position)) * 1000)
        time.sleep(0.005)
    client.close()
    stop_sessions()
    slow = quantiles(times, n=20)[-1]
    row("Hover while a step floods, 95th percentile", f"{slow:.1f} ms", "under 10 ms", slow < 10)


def stop_sessions() -> None:
    subprocess.run([MDSTEP, "sessions", "stop", "--all"], check=True, stderr=subprocess.DEVNULL)


def on_terminal(arguments: list[str], sign: bytes, keys: bytes = b"", is_piped: bool = False) -> float:
    """Milliseconds until the terminal shows `sign`. With its output in a pipe, a run stays in its own process."""
    ours, theirs = pty.openpty()
    output, began, seen = subprocess.PIPE if is_piped else theirs, time.perf_counter(), b""
    with subprocess.Popen([MDSTEP, *arguments], stdin=theirs, stdout=output, stderr=theirs):
        while sign not in seen:
            seen = seen[-len(sign) :] + os.read(ours, 1 << 16)
        elapsed = time.perf_counter() - began
        os.write(ours, keys)
    os.close(ours)
    os.close(theirs)
    return elapsed * 1000


def sessions() -> None:
    first = ["run", str(save("first.md", guide(["true"]))), "--yes"]
    pairs = [(on_terminal(first, b"passed"), on_terminal(first, b"passed", is_piped=True)) for _ in range(15)]
    ours, alone = median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)
    row(
        "A first step, in a session",
        f"{ours:.0f} ms",
        f"without one: {alone:.0f} ms; at most 50 more",
        ours < alone + 50,
    )

    megabyte = FLOOD.replace("100000000", "1000000")
    path = save("attach.md", guide([megabyte] * 10 + ["echo the-end; sleep 600"]))
    on_terminal(["run", str(path), "--yes"], b"the-end\r\n", keys=b"\x1c")
    took = median(on_terminal(["attach"], b"the-end\r\n", keys=b"\x1c") for _ in range(15))
    stop_sessions()
    row("`mdstep attach` after 10 MB of output", f"{took:.0f} ms", "under 200 ms", took < 200)


def audit() -> None:
    figures = []
    for count in (1000, 10_000):
        total = sum(save(f"guides-{count}/{n}.md", realistic(25, n)).stat().st_size for n in range(count))
        figures.append(
            (total / 1e6, *process([MDSTEP, "audit", str(SCRATCH / f"guides-{count}"), "--fail-on", "blocked"]))
        )
    size, elapsed, cpu, peak = figures[1]
    ours = f"{elapsed:.1f} s, {size / elapsed:.1f} MB/s, {cpu / elapsed:.1f} cores"
    row("`mdstep audit`, 10,000 guides of 25 steps", ours, "both cores", cpu / elapsed > 1.5)
    row("Its peak memory", f"{peak:.0f} MB", f"1,000 guides: {figures[0][3]:.0f} MB; flat", peak < 1.25 * figures[0][3])


def rehearse() -> None:
    path = save("rehearsed/setup.md", guide(["true"]))
    took = median(process([MDSTEP, "rehearse", str(path)])[0] for _ in range(15)) * 1000
    row("A whole `mdstep rehearse` of one trivial step", f"{took:.0f} ms", "under 200 ms", took < 200)
    # Only an ordinary user's sudo needs the walk through the system's folders.
    command = [str(shutil.copy(MDSTEP, path.parent)), "rehearse", str(save("rehearsed/sudo.md", guide(["sudo true"])))]
    if os.geteuid() == 0:
        SCRATCH.chmod(0o711)
        command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", *command]
    took = median(process(command)[0] for _ in range(9)) * 1000
    row("The same with `sudo`, for an ordinary user", f"{took:.0f} ms", "under 1 s", took < 1000)


def test() -> None:
    figures = []
    for count in (20, 200):
        for n in range(count):
            scripts = [f"mkdir out-{n}\ncd out-{n}", f"seq {n + 100} | sort -r > list\nhead -3 list", "grep -c 1 list"]
            save(f"docs-{count}/{n}.md", guide(scripts))
        figures.append(process([MDSTEP, "test", str(SCRATCH / f"docs-{count}")]))
    alone = process([MDSTEP, "test", str(SCRATCH / "docs-200"), "--jobs", "1"])[0]
    (_, _, small), (elapsed, cpu, peak) = figures
    ours = f"{elapsed:.1f} s, {cpu / elapsed:.1f} cores"
    row("`mdstep test`, 200 guides of 3 steps", ours, f"one at a time: {alone:.1f} s; both cores", cpu / elapsed > 1.5)
    row("Its peak memory", f"{peak:.0f} MB", f"20 guides: {small:.0f} MB; flat", peak < 1.25 * small)


if __name__ == "__main__":
    os.environ.update(HOME=str(SCRATCH), XDG_DATA_HOME=str(SCRATCH / "data"), XDG_CONFIG_HOME=str(SCRATCH / "config"))
    print("| Work | mdstep | Peer or target | Holds |\n|---|---|---|---|")
    for measurement in (edit, start, steps, growth, flood, hover, sessions, audit, rehearse, test):
        if not WANTED or measurement.__name__ in WANTED:
            measurement()
