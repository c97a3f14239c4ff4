package io.coldgate.gateway.e2e.limits;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.protocol.PacketFuzzer;
import io.coldgate.gateway.testing.Program;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs Jazzer from a seed. {@code -Dfuzz.runs} sets how many inputs the lexer and the parser get, and {@code -Dseed} which. */
@Tag("slow")
class FuzzTest {
    private static final int RUNS = Integer.getInteger("fuzz.runs", 5000);

    /** Jazzer reads every jar that it is given before it starts. */
    private static final String CLASS_PATH = Stream.of(
                    System.getProperty("java.class.path").split(":"))
            .filter(entry -> !entry.endsWith(".jar") || entry.matches(".*/(jazzer|netty|slf4j|coldgate)-[^/]*"))
            .collect(joining(":"));

    @ParameterizedTest
    @ValueSource(classes = {PacketFuzzer.class, LexerFuzzer.class, ParserFuzzer.class})
    void noInputBreaksIt(Class<?> target) throws IOException {
        int runs = target.equals(PacketFuzzer.class) ? 5 * RUNS : RUNS;
        Path folder = Servers.temporaryFolder();
        Path corpus = Files.createDirectory(folder.resolve("corpus"));
        if (!target.equals(PacketFuzzer.class)) {
            for (String sql : Stream.of("queries/more.sql", "queries/more_writes.sql", "fuzz/programs.sql")
                    .flatMap(name -> Servers.resource(name).lines().limit(200))
                    .toList()) {
                Files.writeString(corpus.resolve(Integer.toHexString(sql.hashCode())), sql + "    ");
            }
        }
        Program jazzer = Program.run(new ProcessBuilder(
                        Program.JAVA,
                        "-Xmx256m",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        CLASS_PATH,
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + target.getName(),
                        "--instrumentation_includes=io.coldgate.gateway.protocol.**:io.coldgate.sql.**",
                        "--custom_hook_includes=io.coldgate.gateway.protocol.**:io.coldgate.sql.**",
                        "--instrumentation_excludes=" + target.getName(),
                        "--custom_hook_excludes=" + target.getName(),
                        // These look for what the targets do not do, and take most of the time.
                        "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.RegexInjection:com.code_intelligence.jazzer.sanitizers.RegexRoadblocks",
                        "-seed=" + Long.getLong("seed", 1),
                        "-runs=" + runs,
                        "-max_len=120",
                        corpus.toString())
                .directory(folder.toFile()));
        String findings = jazzer.err().replaceAll("(?m)^(INFO|#).*\n", "");
        assertThat(findings).contains("Done " + runs + " runs");
        assertThat(jazzer.status()).isZero();
        System.out.print(target.getSimpleName() + ": " + findings.substring(findings.indexOf("Done ")));
    }
}
