//! Runs jobs on several threads and delivers their results in order.
//!
//! The threads are scoped to the call, so nothing outlives it or breaks when a process forks. No
//! thread is dedicated to reading jobs or delivering results: any idle thread does it.

use std::{
    collections::VecDeque,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

/// How many jobs per thread may be started before the oldest has been delivered.
const MAX_PENDING_PER_THREAD: usize = 8;

/// The number of threads that the process can run in parallel.
pub fn get_cpu_count() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Applies `work` to each job, on one thread for each of `states`, and passes the results to
/// `deliver` in the order of the jobs. It stops at the first error in that order.
pub fn map_ordered<S: Send, J, T: Send, E: Send>(
    states: &mut [S],
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut S, J) -> Result<T, E> + Sync,
    deliver: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let thread_count = states.len().min(jobs.size_hint().1.unwrap_or(usize::MAX));
    let max_pending = MAX_PENDING_PER_THREAD * thread_count;
    let jobs = Mutex::new(jobs.fuse().enumerate());
    let queue = Queue {
        results: VecDeque::new(),
        started: 0,
        delivered: 0,
        deliver: Some(deliver),
        final_result: None,
    };
    let shared = Shared { queue: Mutex::new(queue), progress: Condvar::new() };
    let worker = |state: &mut S| {
        let _stop_on_panic = StopOnPanic(&shared);
        while shared.acquire_slot(max_pending) {
            let Some((number, job)) = lock(&jobs).next() else { return shared.release_slot() };
            shared.submit_result(number, work(state, job));
        }
    };
    thread::scope(|scope| {
        if let Some((first, others)) = states[..thread_count].split_first_mut() {
            for state in others {
                // If the system refuses a thread, the others do its work.
                let _ = thread::Builder::new().spawn_scoped(scope, || worker(state));
            }
            worker(first);
        }
    });
    lock(&shared.queue).final_result.take().unwrap_or(Ok(()))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Shared<T, E, D> {
    queue: Mutex<Queue<T, E, D>>,
    progress: Condvar,
}

struct Queue<T, E, D> {
    /// A slot for each job from the first that is not delivered.
    results: VecDeque<Option<Result<T, E>>>,
    started: usize,
    delivered: usize,
    /// Taken by the thread that is delivering.
    deliver: Option<D>,
    /// Set to stop early.
    final_result: Option<Result<(), E>>,
}

impl<T, E, D: FnMut(T) -> Result<(), E>> Shared<T, E, D> {
    /// Waits until fewer than `max_pending` jobs are undelivered. Returns false if the run has stopped.
    fn acquire_slot(&self, max_pending: usize) -> bool {
        let is_full = |q: &mut Queue<T, E, D>| {
            q.final_result.is_none() && q.started >= q.delivered + max_pending
        };
        let queue = self.progress.wait_while(lock(&self.queue), is_full);
        let mut queue = queue.unwrap_or_else(PoisonError::into_inner);
        queue.started += 1;
        queue.final_result.is_none()
    }

    /// Releases a slot that was acquired after the last job.
    fn release_slot(&self) {
        lock(&self.queue).started -= 1;
        self.progress.notify_all();
    }

    /// Stores a result, and delivers all that are next in order unless another thread is doing so.
    fn submit_result(&self, number: usize, result: Result<T, E>) {
        let mut queue = lock(&self.queue);
        let slot = number - queue.delivered;
        if queue.results.len() <= slot {
            queue.results.resize_with(slot + 1, || None);
        }
        queue.results[slot] = Some(result);
        let Some(mut deliver) = queue.deliver.take() else { return };
        while queue.final_result.is_none()
            && let Some(result) = queue.results.front_mut().and_then(Option::take)
        {
            drop(queue);
            let delivery = result.and_then(&mut deliver);
            queue = lock(&self.queue);
            queue.results.pop_front();
            queue.delivered += 1;
            if delivery.is_err() {
                queue.final_result = Some(delivery);
            }
            self.progress.notify_all();
        }
        queue.deliver = Some(deliver);
    }
}

/// Keeps the other threads from waiting for a result that will never come.
struct StopOnPanic<'a, T, E, D>(&'a Shared<T, E, D>);

impl<T, E, D> Drop for StopOnPanic<'_, T, E, D> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.queue).final_result.get_or_insert(Ok(()));
            self.0.progress.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_arrive_in_order_up_to_the_first_error() {
        for threads in [1, 2, 7] {
            let mut seen = Vec::new();
            let work = |_: &mut (), job: u32| {
                (0..job % 5).for_each(|_| thread::yield_now());
                if job >= 900 { Err(job) } else { Ok(job) }
            };
            let final_result = map_ordered(&mut vec![(); threads], 0..1000, work, |job| {
                seen.push(job);
                Ok(())
            });
            assert_eq!(final_result, Err(900));
            assert!(seen.into_iter().eq(0..900));
        }
    }

    #[test]
    #[should_panic]
    fn a_panic_reaches_the_caller() {
        let work = |_: &mut (), job: u32| if job == 3 { panic!() } else { Ok::<_, ()>(()) };
        let _ = map_ordered(&mut [(); 3], 0.., work, Ok);
    }
}
