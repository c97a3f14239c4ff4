package io.coldgate.bench.micro;

import io.coldgate.sql.lexer.RawSql;
import org.openjdk.jmh.annotations.Benchmark;

/** What every relayed statement pays. */
public class Lexing extends Micro {
    private static final RawSql QUERY = RawSql.of(SampleHistory.QUERY);

    @Benchmark
    public int lex() {
        return SampleHistory.DIALECT.countTokens(QUERY);
    }
}
