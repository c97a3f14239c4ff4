package io.coldgate.bench.rig;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps every core from halting, with a loop that gives way to any other work. A busy host can take milliseconds to give a
 * virtual machine a halted core back, which swamps whatever waits for a reply.
 */
public final class IdleSpinner implements AutoCloseable {
    private final List<ChildProcess> loops = new ArrayList<>();

    public IdleSpinner(Workspace workspace, int cores) throws IOException {
        while (loops.size() < cores) {
            loops.add(new ChildProcess(
                    new ProcessBuilder("chrt", "--idle", "0", "sh", "-c", "while :; do :; done"),
                    workspace.log("awake")));
        }
    }

    @Override
    public void close() {
        loops.forEach(ChildProcess::close);
    }
}
