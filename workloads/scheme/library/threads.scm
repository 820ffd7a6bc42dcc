;;; Threads. Any pair, vector, string or record can serve as a lock.

(define (with-lock lock thunk)
  (dynamic-wind (lambda () (%lock lock)) thunk (lambda () (%unlock lock))))

;; For a thread that holds the lock.
(define (wait-until lock ready?) (do () ((ready?)) (%wait lock)))

(define-record-type channel
  (%make-channel front back)
  channel?
  (front %front %set-front!)
  (back %back %set-back!))  ; newest first

(define (make-channel) (%make-channel '() '()))

(define (channel-send! channel message)
  (unless (channel? channel) (error "channel-send! needs a channel, and was given" channel))
  (%lock channel)
  (%set-back! channel (cons message (%back channel)))
  (notify-all channel)
  (%unlock channel))

(define (channel-receive channel)
  (unless (channel? channel) (error "channel-receive needs a channel, and was given" channel))
  (%lock channel)
  (do () ((or (pair? (%front channel)) (pair? (%back channel)))) (%wait channel))
  (when (null? (%front channel))
    (%set-front! channel (reverse (%back channel)))
    (%set-back! channel '()))
  (let ((messages (%front channel)))
    (%set-front! channel (cdr messages))
    (%unlock channel)
    (car messages)))

(define-record-type thread (%make-thread results) thread? (results %results))

(define (spawn thunk)
  (unless (procedure? thunk) (error "spawn needs a procedure, and was given" thunk))
  (let ((results (make-channel)))
    (%spawn (lambda () (channel-send! results (thunk))))
    (%make-thread results)))

(define (thread-join thread)
  (let ((result (channel-receive (%results thread))))
    (channel-send! (%results thread) result)
    result))
