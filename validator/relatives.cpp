#include "validator/relatives.hpp"

#include "validator/numbered/pairing.hpp"

namespace evcheck {
namespace {

unsigned distance(const Entry& a, const Entry& b) {
    const unsigned here = a.book->design->generation;
    const unsigned there = b.book->design->generation;
    return here > there ? here - there : there - here;
}

void keep_nearest(Entries& nearest, const Entry& entry, const Entry& candidate) {
    if (!nearest.empty() && distance(entry, candidate) < distance(entry, *nearest.front())) {
        nearest.clear();
    }
    if (nearest.empty() || distance(entry, candidate) == distance(entry, *nearest.front())) {
        nearest.push_back(&candidate);
    }
}

} // namespace

bool are_related(const Book& book, const Book& other) {
    if (!other.is_reference || book.design == nullptr || other.design == nullptr ||
        is_numbered(book)) {
        return false;
    }
    const bool is_kin =
        book.design == other.design || (book.is_core && book.design->line == other.design->line &&
                                        book.design->line != CoreLine::intel_other);
    return is_kin && !book.shares_a_cpu_with(other);
}

Relatives relatives_among(const Entry& entry, const Entries& candidates) {
    Relatives relatives;
    for (const Entry* candidate : candidates) {
        if (!are_related(*entry.book, *candidate->book) || !candidate->event->encodable) {
            continue;
        }
        if (candidate->book->design == entry.book->design) {
            relatives.peers.push_back(candidate);
        } else {
            const bool is_earlier =
                candidate->book->design->generation < entry.book->design->generation;
            keep_nearest(is_earlier ? relatives.earlier : relatives.later, entry, *candidate);
        }
    }
    return relatives;
}

} // namespace evcheck
