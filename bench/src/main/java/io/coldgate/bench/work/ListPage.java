package io.coldgate.bench.work;

import io.coldgate.bench.rig.JdbcClient;
import java.sql.SQLException;
import java.util.List;

/** Queries behind an application's first pages, as Rails, Django and Laravel write them. The hot rows decide each answer. */
enum ListPage {
    JOIN("the newest 20 with their users", """
            SELECT `activity`.*, `users`.`name` FROM `activity` INNER JOIN `users` ON `users`.`id` = `activity`.`user_id`
            WHERE `users`.`role` <> ? ORDER BY `activity`.`id` DESC LIMIT 20""", "guest", "viewer"),
    LEFT_JOIN("two LEFT JOINs", """
            SELECT a.id, a.title, a.created_at, u.name, u.email, t.name FROM activity a
            LEFT OUTER JOIN users u ON (a.user_id = u.id) LEFT OUTER JOIN tenants t ON (a.tenant_id = t.id)
            WHERE NOT (a.action = ?) ORDER BY a.created_at DESC, a.id DESC LIMIT 20""", "delete", "comment"),
    SEARCH("LIKE '%word%'", """
            SELECT `activity`.* FROM `activity` WHERE (title LIKE ?)
            ORDER BY `activity`.`id` DESC LIMIT 20""", "%invoice%", "%roadmap%", "%refund%", "%audit%"),
    JSON("a JSON filter", """
            select * from `activity` where json_unquote(json_extract(`payload`, '$."client"."app"')) = ?
            order by `created_at` desc limit 20 offset 0""", "ios", "android", "api"),
    /** With a join as well, MariaDB would read the whole table, which is too easy to beat. */
    DISTINCT("DISTINCT", """
            SELECT DISTINCT `activity`.* FROM `activity` WHERE (`activity`.`action` = ? OR `activity`.`title` LIKE '%audit%')
            ORDER BY `activity`.`id` DESC LIMIT 20""", "create", "comment"),
    COMPUTED("computed columns", """
            SELECT id, CONCAT(UPPER(action), ': ', LEFT(title, 20)) AS summary, ROUND(cost * 1.2, 2) AS gross,
              DATE_FORMAT(created_at, '%e %b %Y') AS day, CASE WHEN user_id IS NULL THEN 'system' ELSE 'user' END AS source
            FROM activity WHERE cost > ? ORDER BY created_at DESC LIMIT 20""", 5, 10, 25),
    OFFSET("page 5 by OFFSET", """
            select `activity`.*, `tenants`.`name` from `activity` inner join `tenants` on `tenants`.`id` = `activity`.`tenant_id`
            where `tenants`.`plan` <> ? order by `activity`.`id` desc limit 20 offset 80""", "free", "team"),
    EXISTS("EXISTS", """
            select exists(select * from `activity` where `tenant_id` = ? and `title` like '%the report%') as `exists`""", 0, 1, 2),
    MAX("MAX inside an expression", """
            SELECT COALESCE(UNIX_TIMESTAMP(MAX(created_at)), 0) AS version FROM activity WHERE tenant_id = ?""", 0, 1, 2, 3),
    TENANT("a tenant's newest 20 with their users", """
            SELECT a.*, u.name FROM activity a LEFT JOIN users u ON u.id = a.user_id
            WHERE a.tenant_id = ? ORDER BY a.created_at DESC LIMIT 20""", 0, 1, 2, 3);

    private final String label;
    private final String sql;

    @SuppressWarnings("ImmutableEnumChecker") // List.of gives an immutable list, here of strings or integers.
    private final List<Object> arguments;

    ListPage(String label, String sql, Object... arguments) {
        this.label = label;
        this.sql = sql;
        this.arguments = List.of(arguments);
    }

    String label() {
        return "page: " + label;
    }

    /** How many different values the query is asked with. */
    int variants() {
        return arguments.size();
    }

    JdbcClient.Timed ask(JdbcClient client, int variant) throws SQLException {
        return client.timed(sql, arguments.get(variant));
    }
}
