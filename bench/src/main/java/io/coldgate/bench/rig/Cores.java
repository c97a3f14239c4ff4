package io.coldgate.bench.rig;

import java.io.IOException;
import java.util.List;

/** Pins processes with {@code taskset}. */
public final class Cores {
    private final String taskset = PeerProgram.TASKSET.locate();
    private final String allowed;
    private final String one;

    public Cores() throws IOException {
        String own = ChildProcess.output(
                List.of(taskset, "-cp", Long.toString(ProcessHandle.current().pid())));
        allowed = own.substring(own.lastIndexOf(':') + 1).strip();
        one = allowed.replaceFirst(".*\\D", "");
    }

    /** The words that start a command on the one core. */
    public List<String> pinned() {
        return List.of(taskset, "-c", one);
    }

    public void pin(long pid) throws IOException {
        ChildProcess.output(List.of(taskset, "-acp", one, Long.toString(pid)));
    }

    public void release(long pid) throws IOException {
        ChildProcess.output(List.of(taskset, "-acp", allowed, Long.toString(pid)));
    }
}
