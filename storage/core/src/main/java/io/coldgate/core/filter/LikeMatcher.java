package io.coldgate.core.filter;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.value.Collation;
import io.coldgate.core.value.ColumnType;
import io.coldgate.core.value.Values;
import java.nio.ByteBuffer;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Matches a column's values with a {@link LikePattern}. Unlike {@code =}, LIKE takes one character at a time, and pads nothing. */
public final class LikeMatcher {
    /** How values are split into characters, and which of those are equal. */
    private interface Alphabet {
        /** The number of bytes in the character that starts with this one. */
        int width(byte first);

        /** A number that equal characters share. It is never that of a wildcard. */
        int code(byte[] text, int from, int to);

        /** Where a key sorts among those that start with the pattern's prefix: before them, among them (0), or after them. */
        int comparePrefix(Object key);
    }

    private final LikePattern pattern;
    private final Alphabet alphabet;
    private final Function<Object, byte[]> asText;
    private final int[] codes;

    private LikeMatcher(LikePattern pattern, Alphabet alphabet, Function<Object, byte[]> asText, LikePattern coded) {
        this.pattern = pattern;
        this.alphabet = alphabet;
        this.asText = asText;
        this.codes = coded.elements().stream().mapToInt(c -> c).toArray();
    }

    public static LikeMatcher ofBytes(LikePattern pattern) {
        return byByte(pattern, byte[].class::cast);
    }

    /** Dates are matched as the server prints them, and that text sorts as they do. */
    public static LikeMatcher ofDates(LikePattern pattern, ColumnType type, ZoneOffset zone) {
        return byByte(pattern, value -> Values.text(type, value, zone).getBytes(ISO_8859_1));
    }

    private static LikeMatcher byByte(LikePattern pattern, Function<Object, byte[]> asText) {
        int[] prefix = pattern.prefix();
        return new LikeMatcher(
                pattern, new Bytes(new String(prefix, 0, prefix.length).getBytes(ISO_8859_1), asText), asText, pattern);
    }

    /** Each of the pattern's characters must be one that the collation {@linkplain Collation#weighsAlone weighs alone}. */
    public static LikeMatcher ofText(LikePattern pattern, Collation collation) {
        Weights alphabet = new Weights(pattern, collation);
        return new LikeMatcher(pattern, alphabet, byte[].class::cast, pattern.map(c -> c < 0 ? c : alphabet.codeOf(c)));
    }

    LikePattern pattern() {
        return pattern;
    }

    /** False only if no value between these two keys can match. */
    boolean mayMatchBetween(Object min, Object max) {
        return alphabet.comparePrefix(min) <= 0 && alphabet.comparePrefix(max) >= 0;
    }

    /** After a mismatch only the last {@code %} takes a further character, so no pattern needs exponential time. */
    boolean matches(Object value) {
        byte[] text = asText.apply(value);
        int afterAny = -1;
        int resumeAt = 0;
        int element = 0;
        int at = 0;
        while (at < text.length) {
            int next = Math.min(text.length, at + alphabet.width(text[at]));
            if (element < codes.length && codes[element] == LikePattern.ANY) {
                afterAny = ++element;
                resumeAt = at;
                if (element == codes.length) {
                    return true;
                }
            } else if (element < codes.length
                    && (codes[element] == LikePattern.ONE || codes[element] == alphabet.code(text, at, next))) {
                element++;
                at = next;
            } else if (afterAny < 0) {
                return false;
            } else {
                element = afterAny;
                resumeAt += alphabet.width(text[resumeAt]);
                at = resumeAt;
            }
        }
        while (element < codes.length && codes[element] == LikePattern.ANY) {
            element++;
        }
        return element == codes.length;
    }

    private record Bytes(byte[] prefix, Function<Object, byte[]> asText) implements Alphabet {
        @Override
        public int width(byte first) {
            return 1;
        }

        @Override
        public int code(byte[] text, int from, int to) {
            return text[from] & 0xFF;
        }

        @Override
        public int comparePrefix(Object key) {
            byte[] text = asText.apply(key);
            return Arrays.compareUnsigned(text, 0, Math.min(text.length, prefix.length), prefix, 0, prefix.length);
        }
    }

    /** Characters in UTF-8, which are equal if their weights are. */
    private static final class Weights implements Alphabet {
        private static final int NOT_IN_PATTERN = Integer.MAX_VALUE;

        private final Collation collation;
        private final byte[] prefix;
        private final Map<ByteBuffer, Integer> codesByWeights = new HashMap<>();
        private final Map<ByteBuffer, Integer> codesByCharacter = new ConcurrentHashMap<>();

        /** Filled on first use, and 0 until then. Threads that race write the same number. */
        private final int[] asciiCodes = new int[0x80];

        Weights(LikePattern pattern, Collation collation) {
            this.collation = collation;
            this.prefix = collation.prefixWeights(pattern.prefix());
            for (int c : pattern.characters()) {
                codesByWeights.putIfAbsent(
                        ByteBuffer.wrap(collation.weights(Character.toString(c).getBytes(UTF_8))),
                        codesByWeights.size() + 1);
            }
        }

        int codeOf(int character) {
            byte[] text = Character.toString(character).getBytes(UTF_8);
            return code(text, 0, text.length);
        }

        @Override
        public int width(byte first) {
            return collation.characterBytes(first);
        }

        @Override
        public int code(byte[] text, int from, int to) {
            byte first = text[from];
            if (first < 0) {
                byte[] character = Arrays.copyOfRange(text, from, to);
                return codesByCharacter.computeIfAbsent(ByteBuffer.wrap(character), unused -> weigh(character));
            }
            if (asciiCodes[first] == 0) {
                asciiCodes[first] = weigh(new byte[] {first});
            }
            return asciiCodes[first];
        }

        private int weigh(byte[] character) {
            return codesByWeights.getOrDefault(ByteBuffer.wrap(collation.weights(character)), NOT_IN_PATTERN);
        }

        @Override
        public int comparePrefix(Object key) {
            return collation.comparePrefix((byte[]) key, prefix);
        }
    }
}
