package io.coldgate.jobs.access;

import static java.util.stream.Collectors.joining;

import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.RelayedSessions;
import io.coldgate.core.mysql.Server;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a server's other accounts may do, by the tables of its {@code mysql} schema. Every doubt counts as a grant: a
 * role need not be active, names match in any case, and MySQL's partial revokes are ignored.
 */
public final class GrantTables {
    private static final List<String> PRIVILEGES =
            List.of("select", "insert", "update", "delete", "alter", "drop", "execute");
    private static final Pattern IP_ADDRESS = Pattern.compile("[\\d.]+|.*:.*");

    /** Any one of these privileges on a table, view or routine. */
    public record Access(TableName object, Set<String> privileges) {}

    /** A user or a role. */
    record Account(String user, String host) {
        String sql() {
            return Sql.name(user) + "@" + Sql.name(host);
        }

        /**
         * The server shows a client by name if it can, and by address otherwise. A name does not tell the address, so
         * only an address can rule an account out. An account with no user name is anyone's.
         */
        boolean mayAdmit(RelayedSessions.Client client) {
            return (user.isEmpty() || user.equals(client.user()))
                    && (host.isEmpty()
                            || host.contains("/")
                            || !IP_ADDRESS.matcher(client.host()).matches()
                            || like(host, client.host()));
        }
    }

    /** @param object null for a whole schema, whose name is then a pattern */
    private record Grant(
            Account account, String schema, @Nullable String object, Set<String> privileges) {
        boolean gives(Access access) {
            TableName name = access.object();
            return !Collections.disjoint(privileges, access.privileges())
                    && (object == null
                            ? like(schema, name.schema())
                            : object.equalsIgnoreCase(name.name()) && schema.equalsIgnoreCase(name.schema()));
        }
    }

    private record Membership(Account member, String role) {}

    private record Rows(List<Account> accounts, List<Grant> grants, List<Membership> roles, List<Account> proxies) {}

    private final Server server;
    private @Nullable Rows rows;

    /** Reads nothing until it is first asked. */
    GrantTables(Server server) {
        this.server = server;
    }

    /** A test of whether the client may have any of some accesses. It answers yes when in doubt. */
    public Predicate<Collection<Access>> of(RelayedSessions.Client client) {
        if (accountsOf(client).isEmpty() || rows().proxies().stream().anyMatch(proxy -> proxy.mayAdmit(client))) {
            return accesses -> true;
        }
        Set<String> roles = new HashSet<>();
        Predicate<Account> holds = account -> account.mayAdmit(client) || roles.contains(account.user());
        for (int known = -1; known < roles.size(); ) {
            known = roles.size();
            rows().roles().stream()
                    .filter(membership -> holds.test(membership.member()))
                    .forEach(membership -> roles.add(membership.role()));
        }
        List<Grant> held = rows().grants().stream()
                .filter(grant -> holds.test(grant.account()))
                .toList();
        return accesses -> held.stream().anyMatch(grant -> accesses.stream().anyMatch(grant::gives));
    }

    /** The accounts of the client's name that it may have logged in to. */
    List<Account> accountsOf(RelayedSessions.Client client) {
        return rows().accounts().stream()
                .filter(account -> !account.user().isEmpty() && account.mayAdmit(client))
                .toList();
    }

    boolean has(Account account) {
        return rows().accounts().contains(account);
    }

    /** As MySQL matches an account's host or a grant's schema, but in any case. */
    static boolean like(String pattern, String text) {
        return Grants.like(pattern.toLowerCase(Locale.ROOT), text.toLowerCase(Locale.ROOT));
    }

    private Rows rows() {
        if (rows == null) {
            try {
                rows = server.call(this::read);
            } catch (DatabaseException e) {
                if (!e.denied()) {
                    throw e;
                }
                rows = new Rows(List.of(), List.of(), List.of(), List.of());
            }
        }
        return rows;
    }

    private Rows read(DbConnection db) {
        String columns = PRIVILEGES.stream()
                .map(privilege -> "IF(" + privilege + "_priv = 'Y', '" + privilege + "', NULL)")
                .collect(joining(", ", "CONCAT_WS(',', ", ")"));
        List<Grant> global = grants(db, "'%', NULL, " + columns + " FROM mysql.user");
        List<Grant> grants = new ArrayList<>(global);
        grants.addAll(grants(db, "Db, NULL, " + columns + " FROM mysql.db"));
        grants.addAll(grants(db, "Db, Table_name, CONCAT(Table_priv, ',', Column_priv) FROM mysql.tables_priv"));
        grants.addAll(grants(db, "Db, Routine_name, Proc_priv FROM mysql.procs_priv"));
        return new Rows(
                global.stream().map(Grant::account).toList(),
                grants,
                roles(db),
                db.list("SELECT User, Host FROM mysql.proxies_priv", GrantTables::account));
    }

    private List<Membership> roles(DbConnection db) {
        boolean mariaDb = server.version().mariaDb();
        List<Membership> roles = new ArrayList<>(db.list(
                mariaDb
                        ? "SELECT User, Host, Role FROM mysql.roles_mapping"
                        : "SELECT TO_USER, TO_HOST, FROM_USER FROM mysql.role_edges",
                row -> new Membership(account(row), row.getString(3))));
        String everyones =
                mariaDb ? "PUBLIC" : db.strings("SELECT @@mandatory_roles").get(0);
        for (String role : everyones.split(",", -1)) {
            roles.add(new Membership(
                    new Account("", "%"), role.replaceAll("@[^@]*$|[`'\"]", "").strip()));
        }
        roles.removeIf(membership -> membership.role().isEmpty());
        return roles;
    }

    private static List<Grant> grants(DbConnection db, String rest) {
        return db.list(
                "SELECT User, Host, " + rest,
                row -> new Grant(
                        account(row),
                        row.getString(3),
                        row.getString(4),
                        Set.copyOf(List.of(
                                row.getString(5).toLowerCase(Locale.ROOT).split(",")))));
    }

    private static Account account(ResultSet row) throws SQLException {
        return new Account(row.getString(1), row.getString(2));
    }
}
