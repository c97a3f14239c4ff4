package io.coldgate.gateway.e2e.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Server;
import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The copy and validation read rows beneath JDBC, so a new driver must be shown to behave the same there. */
class StreamedCellsTest {
    @ParameterizedTest
    @ValueSource(strings = {"QUERY", "CONNECTION"})
    void nullIsNotEmptyAndAKilledResultHasNoEnd(String killed) {
        try (Installation app = new Installation("cells").configure("tables: {}")) {
            Server server =
                    app.keep(new Server(app.configuration().shards().get(0).server()));
            DbConnection db = app.keep(server.connect());
            Client direct = app.direct();
            List<byte[]> first = new ArrayList<>();
            db.streamCells("SELECT NULL, '', 'a'", cells -> first.addAll(java.util.Arrays.asList(cells)));
            assertThat(first).containsExactly(null, new byte[0], new byte[] {'a'});

            long id = db.number("SELECT CONNECTION_ID()");
            AtomicInteger rows = new AtomicInteger();
            assertThatThrownBy(() -> db.streamCells("SELECT REPEAT('x', 1000) FROM cells.seq_1_to_1000000", cells -> {
                        if (rows.incrementAndGet() == 10) {
                            direct.run("KILL " + killed + " " + id);
                        }
                    }))
                    .isInstanceOf(DatabaseException.class);
            assertThat(rows).hasValueBetween(10, 999_999);
        }
    }
}
