package io.coldgate.gateway.view;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.table.TableName;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decides what a statement that the binlog has as text may have done to a view's tables, by the names in it. When in
 * doubt, it assumes an effect.
 */
final class BinlogStatementClassifier {
    /** What a statement may have done to a view's tables. */
    enum Effect {
        NONE,
        ROWS,
        DEFINITION
    }

    private static final Pattern HARMLESS = Pattern.compile(
            "(?is)(SAVEPOINT|ROLLBACK|RELEASE|ANALYZE|OPTIMIZE|GRANT|REVOKE|FLUSH|CREATE(?! OR REPLACE TABLE))\\b.*"
                    + "|ALTER TABLE \\S+ (FORCE|AUTO_INCREMENT = \\d+), ALGORITHM = INPLACE, LOCK = NONE");
    private static final Pattern OF_ROWS = Pattern.compile("(?i)(INSERT|UPDATE|DELETE|REPLACE|TRUNCATE)\\b");
    private static final Pattern OF_SCHEMA = Pattern.compile("(?i)(DROP|CREATE OR REPLACE) (DATABASE|SCHEMA)\\b");
    private static final Pattern LEADING_COMMENTS = Pattern.compile("(?s)^(\\s|/\\*(?![!M]).*?\\*/)*+");

    private record Name(Pattern schema, Pattern table) {}

    private final List<Name> names;

    BinlogStatementClassifier(Collection<TableName> tables) {
        this.names = tables.stream()
                .map(table -> new Name(word(table.schema()), word(table.name())))
                .toList();
    }

    /** A statement is logged in its client's character set, so only the ASCII of a name is certain. */
    private static Pattern word(String name) {
        String parts = Stream.of(name.split("[^\\p{ASCII}]+|[`\"]", -1))
                .map(Pattern::quote)
                .collect(joining(".{1,256}?"));
        return Pattern.compile("(?is)(?<![a-z_$])" + parts + "(?![\\w$])");
    }

    Effect effect(String schema, String sql) {
        String bare = LEADING_COMMENTS.matcher(sql).replaceFirst("").replaceAll("\\s+", " ");
        if (OF_SCHEMA.matcher(bare).lookingAt()) {
            return names.stream().anyMatch(name -> name.schema().matcher(sql).find()) ? Effect.DEFINITION : Effect.NONE;
        }
        if (bare.startsWith("RENAME " + ViewTable.OWN_DDL)
                || HARMLESS.matcher(bare).matches()
                || names.stream()
                        .noneMatch(name -> name.table().matcher(sql).find()
                                && (name.schema().matcher(schema).matches()
                                        || name.schema().matcher(sql).find()))) {
            return Effect.NONE;
        }
        return OF_ROWS.matcher(bare).lookingAt() ? Effect.ROWS : Effect.DEFINITION;
    }
}
