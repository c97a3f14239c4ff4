package io.coldgate.archive.store;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A store in a local folder. Its files are private to the user, as the rows were in MySQL. */
public final class FolderStore implements ObjectStore {
    private final Path root;

    public FolderStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public void probe() {
        Path existing = nearestExisting(root);
        if (!Files.isDirectory(existing) || !Files.isExecutable(existing)) {
            throw new ConfigurationException("the archive folder " + root + " cannot be used: " + existing
                    + " is not a folder that this user can open; change the `archive` setting");
        }
    }

    private static Path nearestExisting(Path path) {
        return Files.exists(path) ? path : nearestExisting(requireNonNull(path.getParent()));
    }

    @Override
    public void put(String key, byte[] content) {
        Path target = root.resolve(key);
        Path folder = requireNonNull(target.getParent());
        try {
            Path existing = nearestExisting(folder);
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            Path partial = Files.createTempFile(folder, ".", ".partial");
            try {
                Files.write(partial, content);
                sync(partial);
                Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
            // Rows are deleted from MySQL once this file is written, so its directory entry must survive a power cut
            // too.
            for (Path created = folder;
                    created != null && created.startsWith(existing);
                    created = created.getParent()) {
                sync(created);
            }
        } catch (IOException e) {
            throw failure("write", target, e);
        }
    }

    private static void sync(Path path) throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            channel.force(true);
        }
    }

    @Override
    public byte @Nullable [] get(String key) {
        try {
            return Files.readAllBytes(root.resolve(key));
        } catch (NoSuchFileException e) {
            return null;
        } catch (IOException e) {
            throw failure("read", root.resolve(key), e);
        }
    }

    @Override
    public byte[] read(String key, long offset, int length) {
        try (FileChannel channel = FileChannel.open(root.resolve(key))) {
            ByteBuffer buffer = ByteBuffer.allocate(length);
            while (buffer.hasRemaining()) {
                if (channel.read(buffer, offset + buffer.position()) < 0) {
                    throw new DamagedFileException(locate(key), "is cut short");
                }
            }
            return buffer.array();
        } catch (NoSuchFileException e) {
            throw new DamagedFileException(locate(key), "is missing");
        } catch (IOException e) {
            throw failure("read", root.resolve(key), e);
        }
    }

    @Override
    public Map<String, Long> list(String folder) {
        return entries(folder, Files::isRegularFile).stream()
                .collect(Collectors.toMap(
                        name -> name,
                        name -> root.resolve(folder + name).toFile().length()));
    }

    @Override
    public List<String> folders(String folder) {
        return entries(folder, Files::isDirectory);
    }

    private List<String> entries(String folder, Predicate<Path> kind) {
        try (Stream<Path> entries = Files.list(root.resolve(folder))) {
            return entries.filter(kind)
                    .map(entry -> entry.getFileName().toString())
                    .sorted()
                    .toList();
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (IOException e) {
            throw failure("list", root.resolve(folder), e);
        }
    }

    @Override
    public void delete(String key) {
        Path target = root.resolve(key);
        try {
            if (Files.deleteIfExists(target)) {
                // An erased file must not come back after a power cut.
                sync(requireNonNull(target.getParent()));
            }
        } catch (IOException e) {
            throw failure("delete", target, e);
        }
    }

    @Override
    public Set<String> withOldVersions(String folder) {
        return Set.of();
    }

    @Override
    public void deleteOldVersions(String key) {
        // A folder keeps no old versions.
    }

    private static ColdgateException failure(String verb, Path path, IOException cause) {
        String reason = cause instanceof java.nio.file.AccessDeniedException
                ? "permission denied"
                : ColdgateException.reason(cause);
        return new ColdgateException(
                "cannot " + verb + " " + path + " (" + reason + "); check the folder's permissions and free space",
                cause);
    }

    @Override
    public boolean isRemote() {
        return false;
    }

    @Override
    public String locate(String key) {
        return root.resolve(key).toString();
    }

    @Override
    public void close() {}
}
