package io.coldgate.gateway.server;

import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The MySQL-protocol server: a listening socket for each shard, on shared event loops and workers. */
public final class ProtocolServer implements AutoCloseable {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(),
            Threads.daemons("coldgate-io"),
            Epoll.isAvailable() ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    private final ExecutorService workers = Executors.newCachedThreadPool(Threads.daemons("coldgate-worker"));

    private final List<Channel> sockets = new CopyOnWriteArrayList<>();
    private final Capacity capacity;

    ProtocolServer(Capacity capacity) {
        this.capacity = capacity;
    }

    /** Returns the address that it is listening on. */
    InetSocketAddress listen(InetSocketAddress address, Endpoint endpoint) {
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(Epoll.isAvailable() ? EpollServerSocketChannel.class : NioServerSocketChannel.class)
                .childOption(ChannelOption.AUTO_READ, false)
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel client) {
                        accept(endpoint, client);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new ConfigurationException("cannot listen on " + address.getHostString() + ":" + address.getPort()
                    + " (" + ColdgateException.reason(bound.cause())
                    + "); change `listen`, or stop what is using the port");
        }
        sockets.add(bound.channel());
        return (InetSocketAddress) bound.channel().localAddress();
    }

    private void accept(Endpoint endpoint, Channel client) {
        TrafficMetrics traffic = endpoint.traffic();
        if (!capacity.admit()) {
            refuse(client, traffic, Refusal.CONNECTIONS.of(capacity.connections()));
            return;
        }
        traffic.connected();
        client.closeFuture().addListener(closed -> {
            traffic.disconnected();
            capacity.disconnected();
        });
        Executor where = endpoint.started() == null ? workers : Runnable::run;
        where.execute(() -> {
            try {
                endpoint.serverContext();
                ClientConnection.open(
                        new ListenerContext(endpoint, endpoint.tls(), workers, capacity, traffic), client);
            } catch (RuntimeException e) {
                refuse(client, traffic, Refusal.FAILURE.of(endpoint + " is not available: " + e.getMessage()));
            }
        });
    }

    void stopListening() {
        sockets.forEach(socket -> socket.close().awaitUninterruptibly());
    }

    /** Sends an error in place of the server's greeting. */
    static void refuse(Channel client, TrafficMetrics traffic, SqlError error) {
        traffic.refusedConnection();
        traffic.sent(error);
        ByteBuf packet = Unpooled.buffer();
        WireFormat.frame(packet, 0, ResultPackets.earlyError(error));
        client.writeAndFlush(packet).addListener(ChannelFutureListener.CLOSE);
    }

    @Override
    public void close() {
        // The quiet period lets workers hand their connections back.
        loops.shutdownGracefully(100, 5000, TimeUnit.MILLISECONDS).awaitUninterruptibly();
        workers.shutdownNow();
    }
}
