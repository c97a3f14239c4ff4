package io.coldgate.core.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.core.json.Json;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A collation whose keys are the server's own weights. A string's weights are put together from those of its
 * characters where that is known to be right; any other string is sent to the server.
 */
public final class Collation implements ValueOrder {
    /** Collations without language rules. In the others, any two characters outside ASCII may sort as one. */
    private static final Pattern UNTAILORED = Pattern.compile(
            "(latin1|ascii)_.*|utf8(mb[34])?_(general|unicode|unicode_520|0900_ai|uca1400_ai)(_nopad)?_ci|.*_bin");

    /** The Unicode Collation Algorithm. The other untailored collations weigh every character alone. */
    private static final Pattern UCA = Pattern.compile(".*_(unicode|0900_ai|uca1400_ai)_.*");

    private static final int FIRST_CYRILLIC = 0x400;
    private static final int FIRST_EAST_ASIAN = 0x2E80;
    private static final int BLOCK = 256;

    /** One budget for the collations of all shards. */
    private static final Cache<WeightKey, byte[]> WEIGHTS = Caffeine.newBuilder()
            .maximumWeight(8 << 20)
            .<WeightKey, byte[]>weigher((asked, weights) -> 120 + asked.text().remaining() + weights.length)
            .build();

    private record WeightKey(Collation collation, ByteBuffer text) {}

    /** Asks the server for the weights of strings, which are held as {@link TypeFamily#TEXT} says. */
    public interface Weigher {
        List<byte[]> weigh(List<byte[]> strings);
    }

    private final String name;
    private final String charset;
    private final boolean asciiOnly;
    private final boolean uca;
    private final Weigher server;
    private final byte[] padding;
    private final byte[][] ascii;
    private final int widest;
    /** For each ASCII character whose weight is two bytes long, that weight; -1 for every other byte. */
    private final int[] pairs = new int[BLOCK];

    private final Map<Integer, byte[][]> blocks = new ConcurrentHashMap<>();

    private Collation(String collation, boolean padSpace, Weigher server) {
        this.charset = Charsets.ofCollation(collation);
        this.asciiOnly = !UNTAILORED.matcher(collation).matches();
        this.uca = UCA.matcher(collation).matches();
        this.server = server;
        this.ascii = loadBlock(0);
        this.widest = Stream.of(ascii)
                .limit(0x80)
                .mapToInt(weights -> weights.length)
                .max()
                .orElse(0);
        Arrays.setAll(
                pairs,
                c -> c < 0x80 && ascii[c].length == 2
                        ? ByteBuffer.wrap(ascii[c]).getChar()
                        : -1);
        this.padding = padSpace ? ascii[' '] : new byte[0];
        // An upgrade may change a collation's weights under the same name.
        this.name = collation + "/" + Long.toHexString(RowHasher.hashBytes(Json.bytes(List.of(ascii, padding))));
    }

    /** Empty where weights are in doubt: the collation has several levels, or sorts a pair of letters as one. */
    public static Optional<ValueOrder> load(String collation, boolean padSpace, Weigher server) {
        Collation candidate = new Collation(collation, padSpace, server);
        List<byte[]> samples = new ArrayList<>();
        for (int first = ' '; first < 0x7F; first++) {
            ByteArrayOutputStream pairs = new ByteArrayOutputStream();
            for (int second = ' '; second < 0x7F; second++) {
                pairs.write(first);
                pairs.write(second);
            }
            samples.add(pairs.toByteArray());
        }
        List<byte[]> weights = server.weigh(samples);
        boolean additive = IntStream.range(0, samples.size())
                .allMatch(i -> Arrays.equals(weights.get(i), candidate.weights(samples.get(i))));
        return additive ? Optional.of(candidate) : Optional.empty();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public byte[] key(Object value) {
        byte[] weights = weights((byte[]) value);
        int end = weights.length;
        while (padding.length > 0
                && end >= padding.length
                && Arrays.equals(weights, end - padding.length, end, padding, 0, padding.length)) {
            end -= padding.length;
        }
        return end == weights.length ? weights : Arrays.copyOf(weights, end);
    }

    @Override
    public ColumnVector keys(ColumnVector values) {
        return values.mapStrings(this::key);
    }

    /** Most values differ in their first characters, whose weights are enough to tell. */
    @Override
    public boolean isKeyOf(byte[] text, int from, int to, Object key) {
        byte[] wanted = (byte[]) key;
        // A character outside ASCII may change the weight of the one before it.
        for (int i = from, at = 0; i + 1 < to && text[i] >= 0 && text[i + 1] >= 0 && at < wanted.length; i++) {
            for (byte weight : ascii[text[i]]) {
                if (at < wanted.length && wanted[at++] != weight) {
                    return false;
                }
            }
        }
        return ValueOrder.super.isKeyOf(text, from, to, key);
    }

    /** Under PAD SPACE the shorter string goes on with spaces, so {@code 'a\t'} sorts before {@code 'a'}. */
    @Override
    public int compare(Object left, Object right) {
        byte[] a = (byte[]) left;
        byte[] b = (byte[]) right;
        int common = Math.min(a.length, b.length);
        int order = Arrays.compareUnsigned(a, 0, common, b, 0, common);
        if (order != 0 || a.length == b.length) {
            return order;
        }
        byte[] longer = a.length > b.length ? a : b;
        int sign = a.length > b.length ? 1 : -1;
        for (int i = common; padding.length > 0 && i < longer.length; i++) {
            int rest = Byte.compareUnsigned(longer[i], padding[i % padding.length]);
            if (rest != 0) {
                return sign * rest;
            }
        }
        return sign;
    }

    /** Whether the character has weights, and keeps them whichever characters come before it. */
    public boolean weighsAlone(int c) {
        return !asciiOnly
                && (!uca || (Character.isBmpCodePoint(c) && standsAlone(c)))
                && weights(Character.toString(c).getBytes(UTF_8)).length > 0;
    }

    /** MariaDB gives a radical the weights of its Han character, but its LIKE tells the two apart. */
    public boolean likeComparesWeightsOf(int c) {
        return !uca || c < FIRST_EAST_ASIAN;
    }

    /** The number of bytes in the character that starts with this one. */
    public int characterBytes(byte first) {
        return first >= 0 || charset.equals("ascii") ? 1 : first < (byte) 0xE0 ? 2 : first < (byte) 0xF0 ? 3 : 4;
    }

    /** What the weights of a string start with, if it starts with these characters, which each {@link #weighsAlone}. */
    public byte[] prefixWeights(int[] prefix) {
        // In some scripts a mark makes another letter of the one before it, as a breve does of the Cyrillic i.
        int last = prefix.length == 0 ? 0 : prefix[prefix.length - 1];
        boolean mayChange = uca && last >= FIRST_CYRILLIC && last < FIRST_EAST_ASIAN;
        return weights(new String(prefix, 0, prefix.length - (mayChange ? 1 : 0)).getBytes(UTF_8));
    }

    /** Whether a key sorts before those that start with these weights, among them (0), or after them. */
    public int comparePrefix(byte[] key, byte[] prefix) {
        byte[] start = Arrays.copyOf(key, padding.length > 0 ? prefix.length : Math.min(key.length, prefix.length));
        for (int i = key.length; i < start.length; i++) {
            start[i] = padding[i % padding.length];
        }
        return Arrays.compareUnsigned(start, prefix);
    }

    /** Unlike a {@link #key}, these include trailing spaces. */
    public byte[] weights(byte[] text) {
        byte[] simple = new byte[text.length * widest];
        int done = 0;
        for (int pair; done < text.length && (pair = pairs[text[done] & 0xFF]) >= 0; done++) {
            simple[2 * done] = (byte) (pair >> 8);
            simple[2 * done + 1] = (byte) pair;
        }
        int length = 2 * done;
        for (; done < text.length && text[done] >= 0; done++) {
            for (byte weight : ascii[text[done]]) {
                simple[length++] = weight;
            }
        }
        if (done == text.length) {
            return length == simple.length ? simple : Arrays.copyOf(simple, length);
        }
        String decoded = new String(text, UTF_8);
        if (asciiOnly || !decoded.chars().allMatch(Collation::standsAlone)) {
            WeightKey asked = new WeightKey(this, ByteBuffer.wrap(text));
            if (WEIGHTS.getIfPresent(asked) == null) {
                EventLoopBudget.requireTime();
            }
            return WEIGHTS.get(asked, unused -> server.weigh(List.of(text)).get(0));
        }
        if (!decoded.chars().allMatch(c -> blocks.containsKey(c / BLOCK))) {
            EventLoopBudget.requireTime();
        }
        ByteArrayOutputStream weights = new ByteArrayOutputStream();
        decoded.chars().forEach(c -> weights.writeBytes(blocks.computeIfAbsent(c / BLOCK, this::loadBlock)[c % BLOCK]));
        return weights.toByteArray();
    }

    /** Leaves out what can join a neighbour in the Unicode algorithm: marks, middle dots, Thai and its kin, jamo. */
    private static boolean standsAlone(int c) {
        int type = Character.getType(c);
        return type != Character.NON_SPACING_MARK
                && type != Character.COMBINING_SPACING_MARK
                && type != Character.SURROGATE
                && c != 0xB7
                && c != 0x387
                && c != 0xFFFD
                && !(c >= 0x0E00 && c <= 0x11FF)
                && !(c >= 0x1980 && c <= 0x19DF)
                && !(c >= 0xAA80 && c <= 0xAADF);
    }

    private byte[][] loadBlock(int block) {
        return server.weigh(IntStream.range(block * BLOCK, (block + 1) * BLOCK)
                        .mapToObj(c -> (Charsets.canHold(charset, c) ? Character.toString(c) : "?").getBytes(UTF_8))
                        .toList())
                .toArray(byte[][]::new);
    }
}
