package io.coldgate.sql.stored;

import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Node;

/** The syntax tree of some text, read in the {@code sql_mode} of Coldgate's own connections. */
public final class ParsedSql {
    /** For text in which no executable comment tells the two servers apart. */
    static final ServerVersion ANY_SERVER = new ServerVersion(true, 999_999);

    private final Statement sql;
    private final RawSql source;

    private ParsedSql(RawSql source, Statement sql) {
        this.source = source;
        this.sql = sql;
    }

    static Dialect dialect(ServerVersion version) {
        return new Dialect(version, "utf8mb4", false, true);
    }

    /** A statement such as the result of SHOW CREATE TABLE. */
    public static ParsedSql statement(String text, ServerVersion version) {
        Dialect dialect = dialect(version);
        RawSql source = dialect.encode(text);
        return new ParsedSql(source, new Statement(source, dialect));
    }

    /** A statement for either server. */
    public static ParsedSql statement(String text) {
        return statement(text, ANY_SERVER);
    }

    /** An expression that the server has printed. */
    public static ParsedSql expression(String text) {
        return expression(text, ANY_SERVER);
    }

    /** An expression that may have executable comments. */
    public static ParsedSql expression(String text, ServerVersion version) {
        Dialect dialect = dialect(version);
        RawSql source = dialect.encode(text);
        return new ParsedSql(source, Statement.ofExpression(source, dialect));
    }

    /** The SQL of an expression from information_schema, where MySQL escapes all of it as if it were a string. */
    public static String unescaped(String printed, ServerVersion version) {
        return version.mariaDb() ? printed : printed.replaceAll("\\\\(['\\\\])", "$1");
    }

    /** An {@link Expression}, unless the text is a statement. */
    public Node root() {
        return sql.root();
    }

    /** The node's text without its comments. */
    public String text(Node node) {
        return sql.dialect().decode(sql.text(node));
    }

    /** Where the node starts in the text, in characters. */
    int offset(Node node) {
        int bytes = sql.tokens().get(node.span().from()).start();
        return sql.dialect().decode(source.substring(0, bytes)).length();
    }

    /** The node exactly as it was written. */
    public String typed(Node node) {
        return sql.dialect().decode(sql.typed(node));
    }
}
