"""Vietnamese."""

WORDS = {
    "section.focus": "trọng tâm hiện tại, công việc hiện tại",
    "section.status": "trạng thái hiện tại",
    "section.recent": "thay đổi gần đây",
    "section.next": "bước tiếp theo, các bước tiếp theo",
    "section.works": "đã hoàn thành",
    "section.issues": "vấn đề đã biết",
    "conjunctions": "và",
    "date.labels": "ngày",
    "date.stamps": "ngày cập nhật, cập nhật lần cuối, cập nhật",
    "stop": "và, của, cho, với, các, là, được, trong, không, để",
    "cue.reason": "vì, để tránh, nguyên nhân, dẫn đến",
    "cue.choice": "thay vì, quyết định",
    "cue.rule": "phải, không được, không thể, bắt buộc, luôn, chỉ",
    "cue.negation": "không",
    "cue.failure": "lỗi, thất bại, sai",
    "cue.risk": "rủi ro, tạm thời, chưa, lưu ý",
    "cue.turn": "nhưng, tuy nhiên, nếu",
    "cue.routine": "thêm, tạo, cập nhật, hoàn thành",
}
