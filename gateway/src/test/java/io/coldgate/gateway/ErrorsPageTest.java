package io.coldgate.gateway;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.gateway.testing.Servers;
import io.coldgate.sql.error.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Makes {@code docs/errors.md} from {@link Refusal}. {@code -Dregenerate} writes it. */
class ErrorsPageTest {
    private static final String PAGE = """
            # Errors

            <!-- Generated from Refusal.java: mvn -Dquick test -Dtest=ErrorsPageTest -Dsurefire.failIfNoSpecifiedTests=false -Dregenerate -->

            These are all the errors that the gateway itself sends to a client; any other is MySQL's. The metric
            `coldgate_errors_total` counts them by name. The connection stays usable after one, unless it is about a login or says
            otherwise; but pools discard a connection after an SQL state that starts with 08.

            ## Coldgate's own

            Each message starts with `Coldgate:`. Three have no fixed words: `argument` is a wrong argument to one of
            [Coldgate's functions](sql.md), `login` a [login that the gateway cannot pass on safely](compatibility.md#protocol), and
            `failure` a failure of the store, the catalog or the server. [Limits](limits.md) has the settings that some name.

            %s
            ## In the server's words

            The gateway sends these where the server would have, had it run the statement.

            %s""";

    private static String table(Refusal.Words words) {
        return Stream.of(Refusal.values())
                .filter(refusal -> refusal.words() == words)
                .sorted(Comparator.comparingInt(Refusal::code))
                .map(refusal -> "| " + refusal.code() + " | " + refusal.sqlState() + " | `"
                        + refusal.name().toLowerCase(Locale.ROOT) + "` | "
                        + refusal.template().replaceAll("%[sd]", "…").replace("|", "\\|") + " |\n")
                .collect(joining("", "| error | state | name | message |\n| --- | --- | --- | --- |\n", ""));
    }

    @Test
    void thePageIsWhatTheRegistryGives() throws IOException {
        Path file = Servers.HOME.resolve("docs/errors.md");
        String page = PAGE.formatted(table(Refusal.Words.OWN), table(Refusal.Words.SERVERS));
        if (Boolean.getBoolean("regenerate")) {
            Files.writeString(file, page);
        }
        assertThat(Files.readString(file))
                .as("docs/errors.md, which this test rewrites under -Dregenerate")
                .isEqualTo(page);
    }
}
