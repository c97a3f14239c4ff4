package io.coldgate.jobs.access;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import io.coldgate.jobs.Blocker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The privileges that Coldgate's account needs, and those that applications need to read through it. */
public final class Grants {
    /**
     * Without the first four, a view, routine, trigger or foreign key that reaches a table could go unseen. Without
     * PROCESS, other accounts' sessions and transactions would.
     */
    private static final List<String> GLOBAL = List.of("SELECT", "SHOW VIEW", "TRIGGER", "EVENT", "PROCESS");

    private static final List<String> ON_SCHEMA = List.of("CREATE", "INSERT", "UPDATE", "DELETE");
    private static final Pattern LINE =
            Pattern.compile("(GRANT|REVOKE) (.+?) ON (\\*|`(?:[^`]|``)++`)\\.\\* (?:TO|FROM) ");
    private static final Pattern WILDCARD = Pattern.compile("\\\\?.", Pattern.DOTALL);

    private Grants() {}

    /** What the account lacks to see the whole server and, if one is given, to archive in a schema. */
    public static List<Blocker> missing(DbConnection db, @Nullable String schema) {
        return missing(db, schema, List.of(), ON_SCHEMA);
    }

    /** The same for other work, which needs {@code more} on the server and these privileges in the schema. */
    public static List<Blocker> missing(
            DbConnection db, @Nullable String schema, List<String> more, List<String> onSchema) {
        List<String> onServer = Stream.concat(GLOBAL.stream(), more.stream()).toList();
        Set<String> global = new HashSet<>();
        Set<String> local = new HashSet<>();
        for (String line : db.strings("SHOW GRANTS")) {
            Matcher parts = LINE.matcher(line);
            if (!parts.lookingAt()) {
                continue;
            }
            List<String> named = parts.group(2).equals("ALL PRIVILEGES")
                    ? Stream.concat(onServer.stream(), onSchema.stream()).toList()
                    : List.of(parts.group(2).split(", "));
            boolean everywhere = parts.group(3).equals("*");
            boolean here = everywhere || (schema != null && covers(parts.group(3), schema));
            if (parts.group(1).equals("REVOKE")) {
                // RDS keeps its master user out of the mysql schema, which holds nothing of the application's.
                global.removeIf(privilege ->
                        named.contains(privilege) && !parts.group(3).equals("`mysql`"));
                local.removeIf(privilege -> named.contains(privilege) && here);
            } else {
                global.addAll(everywhere ? named : List.of());
                local.addAll(here ? named : List.of());
            }
        }
        String grantee = grantee(db);
        List<Blocker> blockers = new ArrayList<>(lacking(onServer, global, "*.*", grantee));
        if (schema != null) {
            blockers.addAll(lacking(onSchema, local, Sql.name(schema) + ".*", grantee));
        }
        return blockers;
    }

    /** On a replica, Coldgate's account needs only to be shown every session. */
    static boolean hasProcess(DbConnection db) {
        return db.strings("SHOW GRANTS").stream()
                .map(LINE::matcher)
                .filter(parts -> parts.lookingAt()
                        && parts.group(1).equals("GRANT")
                        && parts.group(3).equals("*"))
                .flatMap(parts -> Stream.of(parts.group(2).split(", ")))
                .anyMatch(Set.of("PROCESS", "ALL PRIVILEGES")::contains);
    }

    private static String grantee(DbConnection db) {
        String account = db.strings("SELECT CURRENT_USER()").get(0);
        int at = account.lastIndexOf('@');
        return Sql.name(account.substring(0, at)) + "@" + Sql.name(account.substring(at + 1));
    }

    /** The GRANT that gives Coldgate's account a privilege on a schema, or with null on the server. */
    public static String statement(DbConnection db, String privilege, @Nullable String schema) {
        return "GRANT " + privilege + " ON " + (schema == null ? "*" : Sql.name(schema)) + ".* TO " + grantee(db);
    }

    /** For a privilege that only some commands need. */
    public static ColdgateException needed(DbConnection db, String privilege, @Nullable String schema) {
        return new ColdgateException("Coldgate's account lacks a privilege; run: " + statement(db, privilege, schema));
    }

    private static List<Blocker> lacking(List<String> needed, Set<String> held, String scope, String grantee) {
        String missing =
                needed.stream().filter(privilege -> !held.contains(privilege)).collect(joining(", "));
        return missing.isEmpty()
                ? List.of()
                : List.of(new Blocker(
                        "Coldgate's account lacks privileges",
                        "run: GRANT " + missing + " ON " + scope + " TO " + grantee));
    }

    private static boolean covers(String quotedPattern, String schema) {
        return like(quotedPattern.substring(1, quotedPattern.length() - 1).replace("``", "`"), schema);
    }

    /** In a grant's schema and an account's host, {@code _} and {@code %} are wildcards. */
    static boolean like(String pattern, String text) {
        return text.matches(WILDCARD.matcher(pattern)
                .replaceAll(part -> Matcher.quoteReplacement(
                        switch (part.group()) {
                            case "%" -> ".*";
                            case "_" -> ".";
                            default ->
                                Pattern.quote(
                                        part.group().substring(part.group().length() - 1));
                        })));
    }

    /** Accounts that may use one of these tables or views but cannot read the catalog in the schema. */
    public static List<String> tooNarrow(DbConnection db, String schema, Collection<TableName> objects) {
        Set<String> accounts = new TreeSet<>(db.strings(
                "SELECT GRANTEE FROM information_schema.SCHEMA_PRIVILEGES WHERE ? LIKE TABLE_SCHEMA AND PRIVILEGE_TYPE IN ('INSERT', 'UPDATE', 'DELETE')",
                schema));
        for (TableName object : objects) {
            for (String level : List.of("TABLE_PRIVILEGES", "COLUMN_PRIVILEGES")) {
                accounts.addAll(db.strings(
                        "SELECT GRANTEE FROM information_schema." + level
                                + " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
                        object.schema(),
                        object.name()));
            }
        }
        db.strings("SELECT GRANTEE FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE = 'SELECT'")
                .forEach(accounts::remove);
        db.strings(
                        "SELECT GRANTEE FROM information_schema.SCHEMA_PRIVILEGES WHERE ? LIKE TABLE_SCHEMA AND PRIVILEGE_TYPE = 'SELECT'",
                        schema)
                .forEach(accounts::remove);
        return List.copyOf(accounts);
    }
}
