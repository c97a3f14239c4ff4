package io.coldgate.bench;

import io.coldgate.planner.sql.Dialect;
import io.coldgate.planner.sql.Lexer;
import io.coldgate.planner.sql.Token;
import io.coldgate.storage.mysql.ServerVersion;
import io.coldgate.storage.value.ColumnType;
import io.coldgate.storage.value.RowHasher;
import io.coldgate.storage.value.Temporals;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** What runs for every relayed statement, and for every archived row. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class HotPaths {
    private final Dialect dialect = new Dialect(new ServerVersion(false, 80_402), "utf8mb4", false, true);
    private final String statement =
            "SELECT a.id, a.cost FROM app.action_log a WHERE a.base_id = 'appcfcd208495d565' ORDER BY a.id DESC LIMIT 20";
    private final RowHasher hasher = new RowHasher(Stream.of("bigint unsigned", "decimal(10,2)", "datetime(3)", "blob")
            .map(ColumnType::of)
            .toList());
    private final Object[] row = {77L, 1397L, Temporals.pack(2024, 2, 29, 0), new byte[170]};

    @Benchmark
    public int lex() {
        Lexer lexer = new Lexer(statement, dialect);
        int tokens = 0;
        while (lexer.next().kind() != Token.Kind.END) {
            tokens++;
        }
        return tokens;
    }

    @Benchmark
    public long hashRow() {
        return hasher.hash(row);
    }
}
