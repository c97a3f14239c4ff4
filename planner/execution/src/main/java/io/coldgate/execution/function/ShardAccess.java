package io.coldgate.execution.function;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.archive.shard.ShardNames;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.Function;

/**
 * Which shards a session may ask about. Only its own server has checked its login, and an account of the same name on
 * another may be someone else, so the others are closed unless the configuration says otherwise.
 */
final class ShardAccess {
    private final Fleet fleet;
    private final String own;
    private final Function<RawSql, List<byte[][]>> session;

    ShardAccess(Fleet fleet, String own, Function<RawSql, List<byte[][]>> session) {
        this.fleet = fleet;
        this.own = own;
        this.session = session;
    }

    boolean isOwn(Fleet.Member member) {
        return member.shard().equals(own);
    }

    /** The writers of the shards that names with commas between choose. A refusal tells nothing of which exist. */
    List<Fleet.Member> choose(String names) {
        if (!names.equals(own) && !seesAll()) {
            throw Refusal.OTHER_SHARDS.of(account(), own);
        }
        try {
            return ShardNames.choose(fleet.writers(), Fleet.Member::shard, List.of(names.split(",", -1)));
        } catch (ConfigurationException e) {
            throw Refusal.ARGUMENT.of(e.getMessage());
        }
    }

    boolean seesAll() {
        if (fleet.writers().size() == 1) {
            return true;
        }
        String account = account();
        return fleet.writers().stream().anyMatch(member -> isOwn(member) && member.isOperator(account));
    }

    private String account() {
        byte[][] row = session.apply(RawSql.of("SELECT CAST(CONVERT(CURRENT_USER() USING utf8mb4) AS BINARY) LIMIT 1"))
                .get(0);
        return new String(row[0], UTF_8);
    }
}
