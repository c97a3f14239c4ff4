package io.coldgate.sql.parser;

import io.coldgate.sql.lexer.Keywords;
import io.coldgate.sql.tree.AdminCommand.AnalyzeTable;
import io.coldgate.sql.tree.AdminCommand.Kill;
import io.coldgate.sql.tree.AdminCommand.LockTables;
import io.coldgate.sql.tree.AdminCommand.LockedTable;
import io.coldgate.sql.tree.AdminCommand.ShowStatus;
import io.coldgate.sql.tree.DiagnosticCommand.DiagnosticAssignment;
import io.coldgate.sql.tree.DiagnosticCommand.GetDiagnostics;
import io.coldgate.sql.tree.DiagnosticCommand.ShowConditions;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Keyword;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query.LimitClause;
import java.util.List;
import java.util.Set;

/** Parses SHOW, GET DIAGNOSTICS, LOCK TABLES, KILL and ANALYZE TABLE, as far as the gateway looks into them. */
final class CommandParser {
    private static final Set<String> CONDITIONS = Keywords.of("WARNINGS ERRORS");
    private static final Set<String> SCOPES = Keywords.of("GLOBAL SESSION LOCAL");
    private static final Set<String> TABLES = Keywords.of("TABLE TABLES");
    private static final Set<String> UNLOGGED = Keywords.of("LOCAL NO_WRITE_TO_BINLOG");

    private CommandParser() {}

    static Node show(TokenCursor in) {
        int start = in.position();
        in.expect("SHOW");
        boolean counts = in.take("COUNT", "(", "*", ")");
        String conditions = in.takeAny(CONDITIONS);
        if (conditions != null) {
            LimitClause limit = QueryParser.limit(in);
            return new ShowConditions(in.since(start), conditions.equals("ERRORS"), counts, limit);
        }
        boolean global = "GLOBAL".equals(in.takeAny(SCOPES));
        if (counts || !in.take("STATUS", "LIKE")) {
            throw in.unknown();
        }
        Literal pattern = LiteralParser.singleString(in);
        return new ShowStatus(in.since(start), global, pattern);
    }

    static GetDiagnostics getDiagnostics(TokenCursor in) {
        int start = in.position();
        in.expect("GET");
        in.take("CURRENT");
        in.expect("DIAGNOSTICS");
        Expression condition = in.take("CONDITION") ? OperandParser.operand(in) : null;
        List<DiagnosticAssignment> assignments = in.list(CommandParser::diagnosticAssignment);
        return new GetDiagnostics(in.since(start), condition, assignments);
    }

    private static DiagnosticAssignment diagnosticAssignment(TokenCursor in) {
        Expression target = OperandParser.operand(in);
        in.expect("=");
        int item = in.position();
        String word = in.next().keyword();
        return new DiagnosticAssignment(in.since(target), target, new Keyword(in.since(item), word));
    }

    static LockTables lockTables(TokenCursor in) {
        int start = in.position();
        in.expect("LOCK");
        if (in.takeAny(TABLES) == null) {
            throw in.unknown();
        }
        List<LockedTable> locks = in.list(CommandParser::lockedTable);
        return new LockTables(in.since(start), locks);
    }

    private static LockedTable lockedTable(TokenCursor in) {
        Identifier table = in.identifier();
        in.skipTo(Set.of("WRITE", ","));
        boolean write = in.sees("WRITE");
        in.skipTo(Set.of(","));
        return new LockedTable(in.since(table), table, write);
    }

    static Kill kill(TokenCursor in) {
        int start = in.position();
        in.expect("KILL");
        in.takeAny(Set.of("HARD", "SOFT"));
        in.takeAny(Set.of("CONNECTION", "QUERY"));
        if (in.sees("ID") || in.sees("USER")) {
            throw in.unknown();
        }
        Expression id = ExpressionParser.expression(in);
        return new Kill(in.since(start), id);
    }

    /** MariaDB's ANALYZE of a statement is a form of EXPLAIN. */
    static Node analyze(TokenCursor in) {
        int start = in.position();
        in.expect("ANALYZE");
        in.takeAny(UNLOGGED);
        if (in.takeAny(TABLES) == null) {
            in.moveTo(start);
            return SessionCommandParser.explain(in);
        }
        List<Identifier> tables = in.list(TokenCursor::identifier);
        Parser.skipToEnd(in);
        return new AnalyzeTable(in.since(start), tables);
    }
}
