package io.coldgate.plan.view;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.TableName;
import java.time.Duration;
import java.util.List;

/**
 * One entry of {@code views}.
 *
 * @param key the columns of the query that name one of its rows
 * @param reconcileEvery zero for never
 */
public record ViewSettings(TableName name, String query, List<String> key, Duration reconcileEvery) {
    public ConfigurationException refusal(String reason) {
        return new ConfigurationException("view " + name + " is refused: " + reason);
    }
}
