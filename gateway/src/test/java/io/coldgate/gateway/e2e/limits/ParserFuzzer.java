package io.coldgate.gateway.e2e.limits;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.parser.Parser;
import io.coldgate.sql.scope.QueryStructure;
import io.coldgate.sql.stored.CallerStateReads;
import io.coldgate.sql.stored.ProgramSummary;
import io.coldgate.sql.stored.TriggerGuard;
import io.coldgate.sql.testing.Dialects;
import io.coldgate.sql.testing.TreeInvariants;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.Select;
import io.coldgate.sql.tree.TableExpression.TableFactor;

/** Jazzer's target for the parser and the scopes of a query: any text gives a tree that loses nothing, or a refusal. */
public final class ParserFuzzer {
    private static final Dialect[] DIALECTS = {Dialects.MYSQL, Dialects.MARIADB};
    private static final String[] MODES = {"", "PIPES_AS_CONCAT", "HIGH_NOT_PRECEDENCE"};

    private ParserFuzzer() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider data) {
        Dialect dialect = Dialects.inMode(data.pickValue(DIALECTS), data.pickValue(MODES));
        String sql = new String(data.consumeRemainingAsBytes(), ISO_8859_1);
        checkAsProgram(sql);
        try {
            Tokens tokens = new Tokens(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect);
            TreeInvariants.check(tokens, Parser.parseProgram(tokens));
            Statement statement = new Statement(RawSql.fromBytes(sql.getBytes(ISO_8859_1)), dialect);
            TreeInvariants.check(tokens, statement.root());
            checkScopes(statement.root(), new QueryStructure(statement, false));
        } catch (SqlError e) {
            if (e.refusal() != Refusal.STATEMENT_SIZE && e.refusal() != Refusal.SYNTAX) {
                throw e;
            }
        }
    }

    /** One body that an analysis fails on would keep the gateway from reading any of the server's programs. */
    private static void checkAsProgram(String body) {
        new ProgramSummary(body).maySetNew("id");
        TriggerGuard.isGuarded(body, "@a");
        new CallerStateReads(body).inheritedReads((name, writing, items) -> {});
    }

    /** A query that is not refused has a scope for each of its blocks and tables. */
    private static void checkScopes(Node root, QueryStructure structure) {
        if (structure.blocks().size() != root.all(Select.class).size()
                || structure.tables().count() != root.all(TableFactor.class).size()) {
            throw new AssertionError("a block or a table has no scope: " + root);
        }
    }
}
