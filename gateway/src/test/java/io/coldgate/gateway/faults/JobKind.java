package io.coldgate.gateway.faults;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Snapshot;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

/** A job that the suite kills, with what gives it work and what the twin must do to follow it. */
enum JobKind {
    ARCHIVE("archive", "--purge", "event"),
    COMPACT("compact", "event"),
    RESTORE_TENANT("restore", "event", "--tenant", "b"),
    RESTORE_ALL("restore", "event"),
    ERASE("erase", "event", "--tenant", "x", "--yes"),
    EXPIRE("expire", "event"),
    LOAD("load", "event"),
    IMPORT("import-export"),
    RECLAIM("reclaim", "event"),
    REBUILD("rebuild", "event"),
    ADOPT("adopt", "event");

    private final String words;

    JobKind(String... words) {
        this.words = String.join(" ", words);
    }

    /**
     * One run.
     *
     * @param afterwards is called once the job has been run to its end
     */
    record Work(List<String> words, Runnable afterwards) {
        String[] command() {
            return words.toArray(String[]::new);
        }
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    Work prepare(Rig rig, Workload workload, Random random) {
        List<String> command = new ArrayList<>(List.of(words.split(" ", -1)));
        Runnable afterwards = () -> {};
        switch (this) {
            case ARCHIVE -> thaw(rig);
            case COMPACT -> {
                thaw(rig);
                ARCHIVE.run(rig);
            }
            case RESTORE_TENANT, RESTORE_ALL ->
                afterwards = () -> {
                    assertThat(rig.direct("SELECT COUNT(*) FROM event WHERE tenant = 'b'"))
                            .containsExactly("40");
                    rig.finish("release", "event");
                    ARCHIVE.run(rig);
                };
            case ERASE, EXPIRE -> {
                rig.both(
                        rows(500, 6, "x", random).stream().collect(joining("), (", "INSERT INTO event VALUES (", ")")));
                rig.both("UPDATE event SET age = 999 WHERE tenant = 'x'");
                ARCHIVE.run(rig);
                rig.both("UPDATE event SET note = 'thawed' WHERE id = 501");
                afterwards = () -> rig.twin().run("DELETE FROM event WHERE tenant = 'x'");
            }
            case LOAD -> {
                List<String> rows = rows(600 + random.nextInt(20), 20, "l", random);
                Path file = rig.folder.resolve(Long.toHexString(random.nextLong()) + ".csv");
                Rig.write(
                        file,
                        rows.stream()
                                .map(row -> row.replace("'", ""))
                                .collect(joining("\n", "id,tenant,ref,age,amount,note\n", "\n")));
                command.add(file.toString());
                afterwards = () ->
                        rig.twin().run(rows.stream().collect(joining("), (", "REPLACE INTO event VALUES (", ")")));
            }
            case IMPORT -> {
                thaw(rig);
                try (Client twin = rig.app.twin(Client.TEXT)) {
                    Snapshot export = new Snapshot(rig.folder.resolve(Long.toHexString(random.nextLong())), twin)
                            .table("event", "event WHERE tenant = 'm'", 40);
                    command.addAll(List.of(export.uri(), "event"));
                }
                afterwards = () -> ARCHIVE.run(rig);
            }
            case REBUILD -> {
                workload.paused(() -> {
                    // A checkpoint, so that the twin need not forget a delete. The update comes after it.
                    ADOPT.run(rig);
                    thaw(rig);
                    rig.direct("DROP TABLE " + String.join(", ", rig.direct("SHOW TABLES LIKE '\\_coldgate%'")));
                });
                afterwards = () -> rig.finish("rebuild");
            }
            case RECLAIM, ADOPT -> {}
        }
        return new Work(command, afterwards);
    }

    Program run(Rig rig) {
        return rig.finish(words.split(" ", -1));
    }

    /** Brings rows back into MySQL, and leaves their copies dead. */
    private static void thaw(Rig rig) {
        rig.both("UPDATE event SET amount = amount + 1 WHERE tenant = 'm'");
    }

    private static List<String> rows(int firstId, int count, String tenant, Random random) {
        return IntStream.range(firstId, firstId + count)
                .mapToObj(id -> "%d,'%s','r%d',%d,%d.50,'new'"
                        .formatted(id, tenant, id, random.nextInt(120), random.nextInt(1000)))
                .toList();
    }
}
