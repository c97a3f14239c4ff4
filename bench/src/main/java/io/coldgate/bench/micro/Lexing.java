package io.coldgate.bench.micro;

import org.openjdk.jmh.annotations.Benchmark;

/** What every relayed statement pays. */
public class Lexing extends Micro {
    @Benchmark
    public int lex() {
        return SampleHistory.DIALECT.countTokens(SampleHistory.QUERY);
    }
}
