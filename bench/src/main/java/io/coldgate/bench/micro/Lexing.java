package io.coldgate.bench.micro;

import io.coldgate.sql.lexer.Lexer;
import io.coldgate.sql.lexer.Token;
import org.openjdk.jmh.annotations.Benchmark;

/** What every relayed statement pays. */
public class Lexing extends Micro {
    @Benchmark
    public int lex() {
        Lexer lexer = new Lexer(SampleHistory.QUERY, SampleHistory.DIALECT);
        int tokens = 0;
        while (lexer.next().kind() != Token.Kind.END) {
            tokens++;
        }
        return tokens;
    }
}
