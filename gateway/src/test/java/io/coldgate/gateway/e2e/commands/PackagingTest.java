package io.coldgate.gateway.e2e.commands;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.demo.LocalServer;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Jobs;
import io.coldgate.gateway.testing.Pair;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A fresh clone and the archive that it builds both do the main job, from a folder that has nothing else. */
@Tag("slow")
class PackagingTest {
    private final Path folder = Servers.temporaryFolder();

    private String run(Path in, String... command) {
        return Program.run(new ProcessBuilder(command).directory(in.toFile()))
                .succeeded()
                .out()
                .strip();
    }

    /** The working tree goes through a repository of its own, so that what is tested is what would be committed. */
    private Path freshClone() {
        String origin = folder.resolve("origin.git").toString();
        String tree = "--work-tree=" + Servers.HOME;
        run(folder, "git", "init", "--bare", origin);
        run(Servers.HOME, "git", "--git-dir=" + origin, tree, "add", "--all");
        run(
                Servers.HOME,
                "git",
                "--git-dir=" + origin,
                tree,
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@example.com",
                "-c",
                "commit.gpgsign=false",
                "commit",
                "-m",
                "test");
        run(folder, "git", "clone", "file://" + origin, "a clone");
        return folder.resolve("a clone");
    }

    @Test
    void aCloneArchivesAndItsDistributionPurgesAndServes() throws IOException {
        Path clone = freshClone();
        try (Installation app = new Installation("packaged")
                .onS3()
                .loadHistory(2000)
                .configure("tables: {packaged.action_log: {archive_when: id <= 1500, tenant: base_id}}")) {
            Path elsewhere = app.file().getParent();
            assertThat(run(elsewhere, clone.resolve("coldgate").toString(), "archive"))
                    .contains("copied 1,500 rows");

            Path home = Files.createDirectory(folder.resolve("un packed"));
            run(
                    home,
                    "tar",
                    "-xzf",
                    run(elsewhere, clone.resolve("scripts/dist").toString()),
                    "--strip-components=1");
            LocalServer.deleteTree(clone);
            assertContents(home);

            String coldgate = Files.createSymbolicLink(folder.resolve("link"), home.resolve("bin/coldgate"))
                    .toString();
            assertThat(run(elsewhere, coldgate, "--version")).matches("coldgate \\d+\\.\\d+\\.\\d+\\S*");
            assertThat(run(elsewhere, coldgate, "archive", "--purge")).contains("purged 1,500");
            assertThat(app.direct().value("SELECT COUNT(*) FROM action_log")).isEqualTo("500");
            Process gateway = new ProcessBuilder(coldgate, "serve")
                    .directory(elsewhere.toFile())
                    .redirectErrorStream(true)
                    .start();
            app.keep(() -> gateway.destroyForcibly().waitFor());
            int port = Integer.parseInt(
                    gateway.inputReader().readLine().replaceFirst("listening on 127.0.0.1:(\\d+) .*", "$1"));
            Pair pair = new Pair(app.gateway(port, Client.TEXT), app.twin(Client.TEXT));
            pair.assertSameBy("merge", "SELECT * FROM action_log ORDER BY id");
            pair.assertSame(Jobs.queries("action_log"));
            URI page = URI.create(gateway.inputReader()
                    .lines()
                    .filter(line -> line.startsWith("status page at "))
                    .findFirst()
                    .orElseThrow()
                    .substring("status page at ".length()));
            try (InputStream html = page.toURL().openStream();
                    InputStream metrics = page.resolve("metrics").toURL().openStream()) {
                assertThat(new String(html.readAllBytes(), UTF_8)).contains("color-scheme", "Skipped by pruning");
                assertThat(new String(metrics.readAllBytes(), UTF_8))
                        .contains("coldgate_server_up", "coldgate_statements_seconds");
            }
        }
    }

    private static void assertContents(Path home) throws IOException {
        for (String file : List.of("LICENSE", "THIRD-PARTY.md", "CHANGELOG.md", "README.md", "docs/install.md")) {
            assertThat(home.resolve(file)).isNotEmptyFile();
        }
        assertThat(home.resolve("scripts/mariadb")).isExecutable();
        String licences = Files.readString(home.resolve("lib/licences.txt"));
        List<String> jars = Stream.of(home.resolve("lib").toFile().list())
                .filter(name -> name.endsWith(".jar"))
                .toList();
        assertThat(jars)
                .anyMatch(jar -> jar.startsWith("mysql-connector-j-"))
                .noneMatch(
                        jar -> jar.matches(
                                "hadoop.*|.*(flink|duckdb|jazzer|junit|assertj|archunit|s3proxy|jmh|flyway|hibernate|mariadb|test).*"))
                .allMatch(jar -> jar.startsWith("coldgate-")
                        || licences.contains(":" + jar.replaceFirst("-\\d+\\..*", "") + ":"));
    }
}
