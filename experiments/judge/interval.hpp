// One interval of perf's output, as DRAM reads by socket.
#pragma once

#include "experiments/judge/recorded_rows.hpp"

namespace evcheck {

/// Cache lines by socket. Rows that perf did not assign to a socket are under no socket.
class SocketLines {
public:
    using Socket = std::optional<unsigned>;

    void add(const RecordedRow& row);

    bool empty() const { return sockets_.empty(); }
    bool is_by_socket() const { return !sockets_.contains(std::nullopt); }
    std::vector<Socket> sockets() const;
    /// Without a socket, these are about all of them.
    double lines(Socket socket) const;
    std::string doubt(Socket socket) const;
    /// How many times as much there could be, had every box been counted: 1 if all were.
    double unseen_factor(Socket socket, std::optional<unsigned> most_boxes) const;

    /// Of one socket.
    const std::vector<RecordedRow>& rows(Socket socket) const { return sockets_.at(socket).rows; }
    std::size_t row_count() const { return row_count_; }

private:
    struct Rows {
        std::vector<RecordedRow> rows;
        // Worked out when first asked for.
        mutable std::optional<double> lines;
        mutable std::optional<std::string> doubt;
    };

    /// That socket's, or all.
    std::vector<const Rows*> chosen(Socket socket) const;

    std::map<Socket, Rows> sockets_;
    std::size_t row_count_ = 0;
};

/// Core events that together are said to count the reads of one locality.
struct CoreSum {
    CoreRole role;
    std::vector<const RecordedRow*> events; // the first row of each
    SocketLines lines;
    bool lacks_requests = false;
    bool is_partial_scope = false; // one thread or cgroup, against all traffic

    bool may_fall_short() const { return role.is_narrower || lacks_requests || is_partial_scope; }
};

struct Interval {
    SocketLines controllers;
    SocketLines home_agents;
    std::vector<CoreSum> core;
    std::optional<double> seconds;
    bool has_too_many_events = false; // `core` then holds the first of them
};

/// `dram` is null without a recipe.
std::vector<Interval> intervals_of(const std::vector<RecordedRow>& rows, const DramEvents* dram);

} // namespace evcheck
