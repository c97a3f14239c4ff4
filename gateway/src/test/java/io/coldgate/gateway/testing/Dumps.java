package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.mysql.ServerSettings;
import io.coldgate.gateway.demo.LocalServer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Backups of a schema, taken directly on its server. */
public final class Dumps {
    private Dumps() {}

    /** A script that makes the tables again in the current schema. */
    public static String of(LocalServer server, String schema, String... options) {
        ServerSettings admin = server.admin();
        ProcessBuilder dump = new ProcessBuilder(Stream.of(
                        Stream.of(
                                Servers.program("mysqldump", "mariadb-dump"),
                                "--no-defaults",
                                "-h127.0.0.1",
                                "-P" + admin.port(),
                                "-u" + admin.user(),
                                "--single-transaction",
                                "--compact",
                                "--hex-blob",
                                "--tz-utc",
                                "--default-character-set=utf8mb4"),
                        Stream.of(options),
                        Stream.of(schema))
                .flatMap(Function.identity())
                .toList());
        dump.environment().put("MYSQL_PWD", admin.password());
        return new String(Program.run(dump).succeeded().out().getBytes(ISO_8859_1), UTF_8);
    }
}
