package io.coldgate.sql.parser;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.TreeInvariants;
import io.coldgate.sql.testing.TreePrinter;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProgramParserTest {
    private static Node parse(String body) {
        Tokens tokens = new Tokens(RawSql.of(body), Dialects.MARIADB);
        Node root = Parser.parseProgram(tokens);
        TreeInvariants.check(tokens, root);
        return root;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            if a then if b then do 1; else do 2; end if; end if       | IF a THEN IF b THEN DO 1; ELSE DO 2; END IF; END IF;
            if case when a then b else c end then do 1; end if        | IF CASE WHEN a THEN b ELSE c END THEN DO 1; END IF;
            l:repeat do repeat(a, 2); until b end repeat L            | l: REPEAT DO repeat(a, 2); UNTIL b END REPEAT;
            begin commit; call p; end                                 | BEGIN opaque[`commit`]; CALL p(); END;
            begin declare r row type of t; fetch next from c into r; end | BEGIN opaque[`declare`, r, `row`, `type`, `of`, t]; FETCH c INTO r; END;
            while a { b do set c = 1; end while                      | WHILE opaque[a, b] DO SET c = 1; END WHILE;
            for r in (select a from t) do call p(r.a); end for        | FOR opaque[r, (SELECT a FROM t)] DO CALL p(r.a); END FOR;
            """)
    void unknownSyntaxMakesOnlyItsStatementOrTestOpaque(String body, String printed) {
        assertThat(TreePrinter.PLAIN.print(parse(body)).strip()).isEqualTo(printed);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "IF a THEN DO 1; ELSIF b THEN DO 2; END IF",
                "BEGIN DO 1; EXCEPTION WHEN OTHERS THEN DO 2; END",
                "IF a THEN DO 1; END WHILE",
                "a: BEGIN END b",
                "BEGIN DO 1;",
                "BEGIN END; END"
            })
    void unknownControlFlowMakesTheWholeBodyOpaque(String body) {
        assertThat(parse(body)).isInstanceOf(Opaque.class);
    }

    @Test
    void aBodyThatIsNestedTooDeeplyIsOpaque() {
        assertThat(parse("BEGIN ".repeat(50) + "DO 1; " + "END; ".repeat(50)).has(Opaque.class))
                .isFalse();
        assertThat(parse("BEGIN ".repeat(20_000) + "DO 1; " + "END; ".repeat(20_000)))
                .isInstanceOf(Opaque.class);
    }
}
