package io.coldgate.execution.route;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.SessionStateReader;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AuroraReadIsolationTest {
    /** Answers as an Aurora reader at READ COMMITTED does, and notes each SET. */
    private static final class Reader implements Backend {
        private final List<String> settings = new ArrayList<>();
        private final String variable;
        private final int status;

        Reader(String variable, int status) {
            this.variable = variable;
            this.status = status;
        }

        @Override
        public Reply query(RawSql sql) {
            if (sql.chars().startsWith("SET")) {
                settings.add(sql.chars());
            }
            if (sql.chars().contains("aurora_read_replica_read_committed")) {
                return row(Stream.of("aurora_read_replica_read_committed", variable));
            }
            return row(Stream.of(sql.chars().split("AS BINARY"))
                    .map(value -> value.contains("isolation USING")
                            ? "READ-COMMITTED"
                            : value.contains("character_set") ? "utf8mb4" : "1"));
        }

        private static Reply row(Stream<String> cells) {
            return new Reply() {
                private byte[][] row = cells.map(cell -> cell.getBytes(UTF_8)).toArray(byte[][]::new);

                @Override
                public List<ResultColumn> columns() {
                    return List.of();
                }

                @Override
                public byte[][] nextRow() {
                    byte[][] next = row;
                    row = null;
                    return next;
                }

                @Override
                public Completion completion() {
                    throw new UnsupportedOperationException();
                }

                @Override
                public boolean nextResult() {
                    return false;
                }

                @Override
                public void close() {}
            };
        }

        @Override
        public Reply execute(RawSql sql, List<Parameter> parameters) {
            throw new UnsupportedOperationException();
        }

        @Override
        public List<ResultColumn> describe(RawSql sql) {
            throw new UnsupportedOperationException();
        }

        @Override
        public int status() {
            return status;
        }

        @Override
        public boolean multiStatements() {
            return false;
        }

        @Override
        public void setMultiStatements(boolean allowed) {}

        @Override
        public void checkWanted() {}

        @Override
        public void abort() {}
    }

    private static List<String> settingsForRead(String variable, int status) {
        Reader reader = new Reader(variable, status);
        try (StatementContext execution = new StatementContext(
                reader, SessionStateReader.read(reader, ServerVersion.parse("8.0.39")), null, false)) {
            AuroraReadIsolation.requireSnapshot(execution);
        }
        return reader.settings;
    }

    @Test
    void aLoneReadIsRaisedToRepeatableRead() {
        assertThat(settingsForRead("ON", Completion.AUTOCOMMIT))
                .containsExactly(
                        "SET transaction_isolation = 'REPEATABLE-READ'",
                        "SET transaction_isolation = 'READ-COMMITTED'");
    }

    @Test
    void aTransactionIsRefusedOnlyWithTheVariableOn() {
        assertThatThrownBy(() -> settingsForRead("ON", Completion.IN_TRANSACTION))
                .hasMessageContaining("aurora_read_replica_read_committed");
        assertThat(settingsForRead("OFF", Completion.IN_TRANSACTION)).isEmpty();
    }
}
