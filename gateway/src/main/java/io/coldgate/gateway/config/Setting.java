package io.coldgate.gateway.config;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * A node of the configuration file, which may be absent. Every scalar stays the text that was typed, so a password such
 * as {@code 007} or {@code no} is not taken for a number or a boolean.
 */
final class Setting {
    private static final Pattern VARIABLE = Pattern.compile("\\$(\\$?)\\{(\\w+)}");

    private static final Pattern DURATION = Pattern.compile("(\\d{1,6}) ?([dhms])");

    private final Path file;
    private final Map<String, String> environment;
    private final String name;
    private final int line;
    private final Map<String, Setting> children = new LinkedHashMap<>();
    private final List<Setting> items = new ArrayList<>();
    private @Nullable String text;

    private Setting(Path file, Map<String, String> environment, String name, int line) {
        this.file = file;
        this.environment = environment;
        this.name = name;
        this.line = line;
    }

    static Setting read(Path file, Map<String, String> environment) {
        Setting root = new Setting(file, environment, "", 1);
        try (YAMLParser parser = new YAMLFactory().createParser(Files.readString(file))) {
            if (parser.nextToken() != null) {
                root.fill(parser);
            }
            if (parser.nextToken() != null && !parser.getText().isEmpty()) {
                throw root.child("", parser).error("a second YAML document starts here; remove the ---");
            }
            return root;
        } catch (NoSuchFileException e) {
            throw new ConfigurationException("there is no configuration file " + file
                    + "; create it (docs/configuration.md has an example), or name one with -c");
        } catch (java.nio.charset.CharacterCodingException e) {
            throw new ConfigurationException(file + " is not UTF-8; save it as UTF-8");
        } catch (JsonProcessingException e) {
            String problem = e.getCause() instanceof MarkedYAMLException marked
                    ? (marked.getProblemMark().getLine() + 1) + ": " + marked.getProblem()
                    : " " + ColdgateException.reason(e);
            throw new ConfigurationException(
                    file + ":" + problem
                            + "; use plain spaces (no tabs or non-breaking ones), and put quotes around a value that has : # { or [ in it");
        } catch (IOException e) {
            throw new ConfigurationException("cannot read " + file + " ("
                    + e.getClass().getSimpleName() + "); check that it is a file that this user may read");
        }
    }

    private void fill(YAMLParser parser) throws IOException {
        // Jackson would drop the tag of `!deleted`, and give an alias's name for its value.
        if (parser.getTypeId() != null || parser.isCurrentAlias()) {
            throw error(
                    "YAML reads a value that starts with ! or * as a tag or an alias; put it in quotes, or write it out");
        }
        if (parser.currentToken() == JsonToken.START_OBJECT) {
            while (parser.nextToken() != JsonToken.END_OBJECT) {
                String key = parser.currentName();
                Setting child = child(key, parser);
                if (children.put(key, child) != null) {
                    throw child.error("is set twice; remove one");
                }
                parser.nextToken();
                child.fill(parser);
            }
        } else if (parser.currentToken() == JsonToken.START_ARRAY) {
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                Setting item = child(Integer.toString(items.size() + 1), parser);
                items.add(item);
                item.fill(parser);
            }
        } else if (parser.currentToken() != JsonToken.VALUE_NULL) {
            text = parser.getText();
        }
    }

    private Setting child(String key, YAMLParser parser) {
        return child(key, parser.currentTokenLocation().getLineNr());
    }

    private Setting child(String key, int at) {
        return new Setting(file, environment, name.isEmpty() ? key : name + "." + key, at);
    }

    String name() {
        return name;
    }

    ConfigurationException error(String problem) {
        return new ConfigurationException(file + ":" + line + ": " + (name.isEmpty() ? "" : name + ": ") + problem);
    }

    boolean isSet() {
        return (text != null && !text.isEmpty()) || !children.isEmpty() || !items.isEmpty();
    }

    Setting get(String key) {
        return children.getOrDefault(key, child(key, line));
    }

    Map<String, Setting> entries() {
        if (children.isEmpty() && isSet()) {
            throw error("expected `name: value` pairs here");
        }
        return children;
    }

    /** Refuses any other key, so that a misspelt one is not silently ignored. */
    Setting allowing(String... keys) {
        entries().forEach((key, child) -> {
            if (!List.of(keys).contains(key)) {
                // To YAML, `password:secret` without its space is a key.
                // So is what follows a comma in `{password: se,cret}`.
                String shown = child.isSet() || key.matches("(?s).*[:= ].*")
                        ? key.replaceFirst("(?s)([:= ]).*", "$1...")
                        : "...";
                throw child(shown, child.line)
                        .error("is not a setting; check its spelling and indentation (here: " + String.join(", ", keys)
                                + ")");
            }
        });
        return this;
    }

    /** Visits the name and text of all that is set below this. A section's own text is empty. */
    void forEachBelow(BiConsumer<String, String> visitor) {
        Stream.concat(children.values().stream(), items.stream())
                .filter(Setting::isSet)
                .forEach(each -> {
                    visitor.accept(each.name, Objects.requireNonNullElse(each.text, ""));
                    each.forEachBelow(visitor);
                });
    }

    /** One value counts as a list of one. */
    List<Setting> list() {
        return items.isEmpty() && isSet() ? List.of(this) : items;
    }

    /** With {@code ${NAME}} replaced from the environment; {@code $${NAME}} stays as {@code ${NAME}}. */
    @Nullable
    String optionalText() {
        if (!children.isEmpty() || !items.isEmpty()) {
            throw error("expected one value; put it in quotes if it has : or [ in it");
        }
        return text == null || text.isEmpty()
                ? null
                : VARIABLE.matcher(text).replaceAll(variable -> {
                    String value = variable.group(1).isEmpty()
                            ? environment.get(variable.group(2))
                            : variable.group().substring(1);
                    if (value == null) {
                        throw error("the environment variable " + variable.group(2) + " is not set; export it");
                    }
                    return Matcher.quoteReplacement(value);
                });
    }

    String text(String example) {
        String value = optionalText();
        if (value == null || value.isBlank()) {
            throw error("is missing; set it, for example to " + example);
        }
        return value.strip();
    }

    int number(int otherwise, int least, int most) {
        String value = isSet() ? text("").replace("_", "") : Integer.toString(otherwise);
        if (!value.matches("\\d{1,10}") || Long.parseLong(value) < least || Long.parseLong(value) > most) {
            throw error("'" + value + "' is not a whole number from " + least + " to " + most + "; write digits alone");
        }
        return Integer.parseInt(value);
    }

    Duration duration(Duration otherwise) {
        if (!isSet()) {
            return otherwise;
        }
        Matcher parts = DURATION.matcher(text(""));
        if (!parts.matches()) {
            throw error(
                    "'" + text("") + "' is not a length of time; write a whole number and d, h, m or s, such as 40d");
        }
        return Duration.parse((parts.group(2).equals("d") ? "P" : "PT") + parts.group(1) + parts.group(2));
    }

    boolean flag(boolean otherwise) {
        return switch (isSet() ? text("").toLowerCase(Locale.ROOT) : Boolean.toString(otherwise)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw error("write true or false");
        };
    }

    /** A relative path starts from the file's folder, wherever the command is run. */
    Path path(String example) {
        String value = text(example);
        return value.startsWith("~/")
                ? Path.of(System.getProperty("user.home"), value.substring(2))
                : file.toAbsolutePath().resolveSibling(value).normalize();
    }
}
