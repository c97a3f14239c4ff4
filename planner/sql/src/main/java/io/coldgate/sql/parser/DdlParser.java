package io.coldgate.sql.parser;

import io.coldgate.sql.tree.Ddl.CreateTable;
import io.coldgate.sql.tree.Identifier;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Query;
import java.util.List;

/** Parses the statements that define tables. */
final class DdlParser {
    private DdlParser() {}

    static CreateTable create(TokenCursor in) {
        int start = in.position();
        in.expect("CREATE");
        boolean replaces = in.take("OR", "REPLACE");
        boolean temporary = in.take("TEMPORARY");
        in.expect("TABLE");
        in.take("IF", "NOT", "EXISTS");
        Identifier table = in.identifier();
        int first = in.position();
        while (!in.atEnd() && (!QueryParser.startsQuery(in) || in.sees("WITH", "SYSTEM"))) {
            in.skip();
        }
        List<Node> clauses =
                first == in.position() ? List.of() : List.of(OpaqueParser.scan(in, in.since(first), first));
        Query query = in.atEnd() ? null : lastQuery(in);
        return new CreateTable(in.since(start), replaces, temporary, table, clauses, query);
    }

    private static Query lastQuery(TokenCursor in) {
        return OpaqueParser.recovering(
                in, cursor -> Parser.last(cursor, QueryParser.query(cursor)), Parser::skipToEnd, opaque -> opaque);
    }
}
