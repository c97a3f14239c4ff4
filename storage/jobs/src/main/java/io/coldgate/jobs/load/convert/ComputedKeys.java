package io.coldgate.jobs.load.convert;

import io.coldgate.core.table.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Tells whether a row would get another key if it were loaded again, and so be stored twice. */
final class ComputedKeys {
    /** Matches functions that may give another result each time, whatever the file says. */
    private static final Pattern GENERATOR = Pattern.compile(
            "(?i)(?<![@\\w])((uuid(_short|_v\\d)?|sys_guid|now|sysdate|curdate|curtime|unix_timestamp|connection_id|row_count)\\s*\\(\\s*\\d?\\s*\\)"
                    + "|(rand|random_bytes|nextval|last_insert_id|default)\\s*\\(|next\\s+value\\s+for"
                    + "|((current|utc)_(date|time|timestamp)|localtime(stamp)?|select)\\b)");

    private ComputedKeys() {}

    /** @param computed the expressions of {@code --set}, in their order */
    static boolean areNondeterministic(LoadTable target, Map<Column, String> computed) {
        // An expression may use an earlier column whose value is itself not repeatable.
        List<String> unsteady = new ArrayList<>(computed.isEmpty() ? List.of() : target.storedFunctions());
        for (Map.Entry<Column, String> entry : computed.entrySet()) {
            String expression = entry.getValue();
            if (GENERATOR.matcher(expression).find() || unsteady.stream().anyMatch(name -> uses(expression, name))) {
                if (target.key().contains(entry.getKey())) {
                    return true;
                }
                unsteady.add(entry.getKey().name());
            }
        }
        return target.triggerSetsKey();
    }

    private static boolean uses(String expression, String name) {
        return Pattern.compile("(?iu)(?<![@\\w$])" + Pattern.quote(name.replace("`", "``")) + "(?![\\w$])")
                .matcher(expression)
                .find();
    }
}
