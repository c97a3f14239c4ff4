package io.coldgate.sql.text;

import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Tokens;
import io.coldgate.sql.parser.Parser;
import io.coldgate.sql.tree.InsertTarget.InsertHead;
import io.coldgate.sql.tree.Node;
import io.coldgate.sql.tree.Opaque;
import java.util.Set;

/**
 * The tree of a statement's first tokens, for deciding its route. Unlike with a {@link Statement}, a bulk INSERT or a
 * long program costs little, and is never refused for its size.
 *
 * @param root for an INSERT or REPLACE, an {@link InsertHead}
 * @param complete whether the tokens were all of the statement
 */
public record StatementHead(Node root, boolean complete) {
    private static final Set<String> TABLE_DEFINITIONS = Set.of("CREATE", "ALTER");

    public static StatementHead of(RawSql sql, Dialect dialect) {
        Tokens tokens = Tokens.head(sql, dialect);
        Node root = Parser.parseStatement(tokens);
        // A wide table's definition cannot be read if it is cut in its list of columns.
        return tokens.isCut()
                        && root instanceof Opaque
                        && TABLE_DEFINITIONS.contains(tokens.get(0).keyword())
                ? new StatementHead(new Statement(sql, dialect).root(), true)
                : new StatementHead(root, !tokens.isCut());
    }
}
