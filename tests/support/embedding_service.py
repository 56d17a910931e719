"""A stand-in for OpenAI's embeddings route. Each direction is a topic, which several words stand for."""

from tests.support.loopback import Service

TOPICS = [("peanut", "lunch", "food"), ("berlin", "city", "town"), ("invoice", "bill"), ("rain", "umbrella")]


class EmbeddingService(Service):
    def __init__(self):
        self.texts, self.keys, self.status = [], [], 200
        self.wider = 0

    def handle(self, http):
        request = http.body()
        self.keys.append(http.headers["authorization"])
        if self.status != 200:
            return http.json({"error": {"message": "refused"}}, self.status)
        self.texts += request["input"]
        padding = [0.1] * (len(request["model"]) + self.wider)  # so that each model has a width of its own
        data = [
            {
                "index": place,
                "embedding": [any(word in text.lower() for word in topic) * 3 for topic in TOPICS] + padding,
            }
            for place, text in enumerate(request["input"])
        ]
        return http.json({"data": data[::-1]})
