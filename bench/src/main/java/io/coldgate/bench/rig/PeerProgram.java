package io.coldgate.bench.rig;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** Programs that the machine may lack. */
public enum PeerProgram {
    HAPROXY("haproxy", "haproxy"),
    SYSBENCH("sysbench", "sysbench"),
    TASKSET("taskset", "util-linux"),
    MYDUMPER("mydumper", "mydumper"),
    PT_ARCHIVER("pt-archiver", "percona-toolkit");

    /** Skips the benchmark. */
    public static final class Missing extends RuntimeException {
        private static final long serialVersionUID = 1;

        Missing(String message) {
            super(message);
        }
    }

    private final String program;
    private final String debianPackage;

    PeerProgram(String program, String debianPackage) {
        this.program = program;
        this.debianPackage = debianPackage;
    }

    public String locate() {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(System.getenv().getOrDefault("PATH", ""))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new Missing(program + " is missing; `apt-get install " + debianPackage + "`"))
                .toString();
    }
}
